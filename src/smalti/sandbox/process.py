"""Runs a process within its limits, and leaves none of its children behind."""

import asyncio
import codecs
import contextlib
import os
import platform
import re
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from smalti.files.limits import MIB
from smalti.sandbox.base import Limits, Outcome, Output

_WATCH_SECONDS = 0.05
_MOST_OUTPUT_BYTES = 64 * MIB
_PASSED_ON = ("LANG", "LC_ALL", "TZ", "SYSTEMROOT")

# Run inside the walls.
_SET_LIMITS = """
import os, resource, signal, sys
memory, file_size, processes = map(int, sys.argv[1:4])
for kind, most in (("DATA", memory), ("FSIZE", file_size), ("NPROC", processes), ("CORE", 0)):
    kind = getattr(resource, "RLIMIT_" + kind)
    hard = resource.getrlimit(kind)[1]
    if most >= 0 and (hard == resource.RLIM_INFINITY or most <= hard):
        resource.setrlimit(kind, (most, most))
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
os.execv(sys.argv[4], sys.argv[4:])
"""


def within_limits(
    command: Sequence[str], limits: Limits, *, isolated: bool, counted_apart: bool = True
) -> list[str]:
    """The kernel caps each process. Root is exempt from its count of them, so `supervise` counts too."""
    if sys.platform != "linux":
        return list(command)
    processes = limits.processes + _counted_already(counted_apart) if isolated else -1
    caps = (limits.memory_bytes, limits.file_bytes, processes)
    return [sys.executable, "-I", "-S", "-c", _SET_LIMITS, *map(str, caps), *command]


def _counted_already(has_a_namespace: bool) -> int:
    """With no user namespace, or before Linux 5.14, the user's threads outside count against the cap."""
    version = [*map(int, re.findall(r"\d+", platform.release())[:2])]
    if sys.platform != "linux" or (has_a_namespace and version >= [5, 14]):
        return 0
    import psutil

    everyone = (process.info for process in psutil.process_iter(["uids", "num_threads"]))
    return sum(one["num_threads"] or 0 for one in everyone if one["uids"] and one["uids"].real == os.getuid())


def chosen_environment(search_path: str, home: str) -> dict[str, str]:
    return {
        "LANG": "C.UTF-8",
        **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{search_path}",
        "HOME": home,
        "PYTHONUTF8": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "OPENBLAS_NUM_THREADS": "1",  # a thread for each core would use up the caps
    }


async def supervise(
    command: Sequence[str],
    limits: Limits,
    folder: Path,
    environment: dict[str, str],
    stdin: IO[bytes] | None = None,
    inherited: Sequence[int] = (),
) -> Outcome:
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=folder,
        env=environment,
        stdin=stdin or asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        pass_fds=inherited,
        start_new_session=True,
    )
    out, err = _Drain(process.stdout, limits), _Drain(process.stderr, limits)
    ending = asyncio.ensure_future(process.wait())
    deadline = asyncio.get_running_loop().time() + limits.seconds
    excess, timed_out = None, False
    try:
        while process.returncode is None and not (excess or timed_out):
            await asyncio.wait([ending], timeout=_WATCH_SECONDS)
            if process.returncode is None:
                timed_out = asyncio.get_running_loop().time() > deadline
                excess = _excess(process.pid, limits, out.size + err.size)
    finally:
        _kill(process)
        await asyncio.wait([ending, out.task, err.task], timeout=2)
    if excess:
        err.text.add(f"\nStopped: it passed the limit of {excess}.")
    truncated = out.text.truncated or err.text.truncated
    returncode = -9 if process.returncode is None else process.returncode
    return Outcome(str(out.text), str(err.text), returncode, truncated, timed_out, str(folder))


class _Drain:
    def __init__(self, stream: asyncio.StreamReader | None, limits: Limits) -> None:
        self.text, self.size = Output(limits.output_chars), 0
        self.task = asyncio.create_task(self._read(stream))

    async def _read(self, stream: asyncio.StreamReader | None) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while stream and (data := await stream.read(MIB)):
            self.size += len(data)
            self.text.add(decoder.decode(data))


def _excess(pid: int, limits: Limits, output_bytes: int) -> str | None:
    """The limit that the process and its children have passed together."""
    import psutil

    if output_bytes > _MOST_OUTPUT_BYTES:
        return f"{_MOST_OUTPUT_BYTES // MIB} MiB of output"
    family, memory = [], 0
    with contextlib.suppress(psutil.Error):
        family = [parent := psutil.Process(pid), *parent.children(recursive=True)]
    if len(family) > limits.processes:
        return f"{limits.processes} processes"
    for member in family:
        with contextlib.suppress(psutil.Error):
            memory += member.memory_info().rss
    return f"{limits.memory_bytes // MIB} MiB of memory" if memory > limits.memory_bytes else None


def _kill(process: asyncio.subprocess.Process) -> None:
    """Behind bubblewrap the kernel then ends all that is inside. Behind Landlock all are in this group."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
