"""Runs the course's scripts in a copy of the project, with our samples or with a real team's files."""

import contextlib
import io
import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
TEAM_FILES = ROOT.parent / "shared/course-files"
PYTHON = os.environ.get("COURSE_PYTHON")
"""Another interpreter to run every script with. Without it they run in this process, which is far quicker."""
SCRIPTS = {
    file.name.partition("_")[0]: f"code/{file.name}"
    for file in (ROOT / "code").glob("b*.py")
    if "web" not in file.name
}
SCRIPTS |= {"demo": "code/run_full_demo.py", "tool_call": "test_tool_call.py", "plan": "test_plan_execute.py"}


class Course:
    def __init__(self, root, is_team=False):
        self.root, self.is_team, self.out = root, is_team, root / "out"
        for name in ("code", "skills", "configs", "prompts", "memory", "data"):
            source = TEAM_FILES if is_team and name not in ("code", "skills") else ROOT
            shutil.copytree(
                source / name, root / name, copy_function=shutil.copyfile, ignore=shutil.ignore_patterns(".*")
            )
        for folder, _, _ in os.walk(root):
            Path(folder).chmod(0o755)
        for script in ROOT.glob("test_*.py"):
            shutil.copy(script, root)
        self.memory_config = (
            "../configs/memory_compression_rule.yaml" if is_team else "../configs/memory.yaml"
        )
        self.configs = ["--tools_config", "../configs/tools.yaml", "--memory_config", self.memory_config]
        self.configs += ["--model_config", "../configs/model.yaml"]

    def command(self, script, *flags):
        return [
            PYTHON or sys.executable,
            str(self.root / SCRIPTS[script]),
            *map(str, flags),
            "--outdir",
            "../out",
        ]

    def run(self, script, *flags, code=0, apart=False, **options):
        """Gives stdout's lines, or the one line of a fatal error."""
        command = self.command(script, *flags)
        if apart or PYTHON:
            done = subprocess.run(
                command, cwd=self.root / "code", capture_output=True, timeout=200, **options
            )
            status, out, self.stderr = (
                done.returncode,
                done.stdout.decode(errors="replace"),
                done.stderr.decode(),
            )
        else:
            status, out, self.stderr = self._run_here(command[1:])
        assert status == code, self.stderr
        if code == 1:
            assert self.stderr.startswith("fatal: ") and self.stderr.count("\n") == 1
        elif code == 0:
            assert Path(out.splitlines()[-1]).is_file()
        return self.stderr if code else out.splitlines()

    def _run_here(self, arguments):
        os.chdir(self.root / "code")
        before, sys.argv = sys.argv, arguments
        with (
            contextlib.redirect_stdout(io.StringIO()) as out,
            contextlib.redirect_stderr(io.StringIO()) as err,
        ):
            try:
                runpy.run_path(arguments[0], run_name="__main__")
            except SystemExit as ended:
                return ended.code, out.getvalue(), err.getvalue()
            finally:
                sys.argv = before

    def text(self, name):
        return (self.out / name).read_text(encoding="utf-8")

    def json(self, name):
        return json.loads(self.text(name))

    def lines(self, name):
        return [json.loads(line) for line in self.text(name).splitlines()]

    def files(self):
        return {file.relative_to(self.out).as_posix() for file in self.out.rglob("*") if file.is_file()}

    def write(self, name, value, encoding="utf-8"):
        """Gives its path from `code/`."""
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        (self.root / name).write_bytes(text.encode(encoding))
        return f"../{name}"

    def edit(self, name, old, new):
        text = (self.root / name).read_text(encoding="utf-8")
        assert old in text
        self.write(name, text.replace(old, new))

    def serve_from(self, server, **sections):
        model = {"model_name_or_path": "any", "base_url": server.url}
        self.write(
            "configs/model.yaml", {"runtime": {"default_mode": "prompt_json"}, "model": model, **sections}
        )

    def runtime_input(self, **fields):
        given = json.loads((self.root / "data/runtime_input_2.json").read_bytes())
        return self.write("data/input.json", given | fields)
