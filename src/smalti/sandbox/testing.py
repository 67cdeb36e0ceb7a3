"""Finds the tests of some code, and runs one on a copy of the workspace."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from smalti.evidence import Test
from smalti.files.text import open_text
from smalti.files.workspace import Workspace
from smalti.sandbox.base import Limits
from smalti.sandbox.copies import new_copy
from smalti.sandbox.running import run_python

MOST_SECONDS = 20
_MOST_TESTS = 30
_LINES_SHOWN, _LINE_CHARS = 8, 240
_PLACE = re.compile(r'File "(?P<file>[^"]+)", line (?P<line>\d+)|^(?P<path>\S+\.py):(?P<number>\d+): ', re.M)
_NOISE = re.compile(
    r"\s*(?:[\^~=_!-]{3,}|[\^~]+$|Traceback|FAILED |Thread 0x|\d+ (?:failed|error)|[.FE]+ +\[|$)"
)


@dataclass(frozen=True)
class TestRun:
    path: str
    passed: bool
    cases: frozenset[int]
    """A mark for each that passed."""
    failure: str
    """Its last lines, without those about the runner."""
    places: list[tuple[str, int]]
    """The workspace's files and lines that the failure passed through, innermost last."""
    seconds: float
    is_a_script: bool

    @property
    def evidence(self) -> Test:
        return Test(
            command=f"python {self.path}" if self.is_a_script else f"pytest {self.path}", passed=self.passed
        )


def is_test(path: str) -> bool:
    """By the names that pytest and unittest look for."""
    file = PurePosixPath(path.replace("\\", "/").lower())
    return file.suffix == ".py" and (
        file.stem.startswith(("test", "conftest")) or file.stem.endswith("_test")
    )


def tests_for(named: Sequence[str], workspace: Workspace) -> list[str]:
    """Those that are named come first, and then those that speak of the named code."""
    code = [PurePosixPath(path) for path in named if not is_test(path)]
    stems = [name for path in code for name in (path.stem, path.parent.name) if name]  # or of its package
    speaks_of_it = re.compile(rf"\b(?:{'|'.join(map(re.escape, stems))})\b")
    found = [path for path in named if is_test(path)]
    if stems or not found:
        others = (path for path in workspace.walk() if is_test(path) and not path.endswith("conftest.py"))
        found += [path for path in others if speaks_of_it.search(text_of(path, workspace))]
    return list(dict.fromkeys(found))[:_MOST_TESTS]


def text_of(path: str, workspace: Workspace) -> str:
    with open_text(workspace.file(path)) as text:
        return text.read()


async def run_test(
    path: str, workspace: Workspace, changed: Mapping[str, bytes], seconds: float = MOST_SECONDS
) -> TestRun:
    """Whatever the test writes is dropped with the copy."""
    runner = Path(__file__).with_name("case_runner.py").read_text(encoding="utf-8")
    started = time.monotonic()
    with new_copy() as copy:
        for name, content in changed.items():
            (file := copy.files / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        limits = Limits(seconds + 5, output_chars=20_000)
        code = f"{runner}\nverdict = run({path!r}, {seconds})"
        outcome = await run_python(code, workspace.root, limits, ["verdict"], copy=copy)
    verdict = outcome.values[0].plain if outcome.values else None
    passed, cases = verdict if isinstance(verdict, list) else (False, [])
    said = f"{outcome.stdout}\n{outcome.stderr}".replace(f"{workspace.root}/", "")
    if is_endless := "Timeout (" in said:  # this listing has the innermost first
        said = "\n".join(reversed(said.partition("Timeout (")[2].splitlines()[1:]))
    places = [
        (found["file"] or found["path"], int(found["line"] or found["number"]))
        for found in _PLACE.finditer(said)
    ]
    failure = _own_lines(said, workspace) + (
        ["It never finished."] if is_endless or outcome.timed_out else []
    )
    return TestRun(
        path,
        passed=passed,
        cases=frozenset(cases),
        failure="\n".join(line[:_LINE_CHARS] for line in list(dict.fromkeys(failure))[-_LINES_SHOWN:]),
        places=[(file, line) for file, line in places if workspace.has_file(file)],
        seconds=time.monotonic() - started,
        is_a_script=not re.search(r"(?m)^\s*(?:async )?def test", text_of(path, workspace)),
    )


def _own_lines(said: str, workspace: Workspace) -> list[str]:
    lines, is_foreign = [], False
    for line in said.splitlines():
        if found := _PLACE.search(line):
            is_foreign = not workspace.has_file(found["file"] or found["path"])
        elif not line.startswith(" "):
            is_foreign = False
        lines += [] if is_foreign or _NOISE.match(line) else [line.strip()]
    return lines
