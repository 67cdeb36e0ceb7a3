"""Runs the real command in a process of its own."""

import subprocess
import sys

COMMAND = [sys.executable, "-m", "smalti"]


def smalti(*args, input="", **options):
    done = subprocess.run(
        [*COMMAND, *map(str, args)],
        input=input,
        capture_output=True,
        encoding="utf-8",
        timeout=200,
        **options,
    )
    assert "Traceback" not in done.stderr
    return done


def start(*args):
    return subprocess.Popen(
        [*COMMAND, *map(str, args)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )
