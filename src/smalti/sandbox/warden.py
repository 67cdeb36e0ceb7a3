"""Starts a program behind Landlock, and stays outside to end it when Smalti ends.

It runs as a script, and imports nothing of Smalti's. Its arguments are a file of orders, and the command.
"""

import ctypes
import json
import os
import signal
import struct
import sys
from pathlib import Path
from typing import Any

assert sys.platform == "linux"

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF, _PATH_BENEATH = 444, 445, 446, 1
_SET_PDEATHSIG, _SET_SECCOMP, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS, _MODE_FILTER = 1, 22, 36, 38, 2
_CAPABILITY_VERSION_3 = 0x20080522
_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes) -> int:
    result = getattr(_libc, function)(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return int(result)


def confine(orders: dict[str, Any]) -> None:
    guarded = struct.pack("=QQQ", *orders["guarded"])  # an older kernel accepts later fields that are 0
    ruleset = call("syscall", _CREATE_RULESET, guarded, len(guarded), 0)
    for path, rights in orders["rights"]:
        place = os.open(path, os.O_PATH)
        call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
        os.close(place)
    call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("capset", struct.pack("=Ii", _CAPABILITY_VERSION_3, 0), bytes(24))  # for root
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    steps = bytes.fromhex(orders["filter"])
    kept = ctypes.create_string_buffer(steps)
    call("prctl", _SET_SECCOMP, _MODE_FILTER, struct.pack("HP", len(steps) // 8, ctypes.addressof(kept)))


def main() -> int:
    orders = json.loads(Path(sys.argv[1]).read_bytes())
    Path(sys.argv[1]).unlink()
    # The filter keeps every process in this group.
    signal.signal(signal.SIGTERM, lambda *_: os.killpg(0, signal.SIGKILL))
    call("prctl", _SET_PDEATHSIG, signal.SIGTERM)
    call("prctl", _SET_CHILD_SUBREAPER, 1)  # so that orphans still count towards the caps
    if os.getppid() != orders["parent"]:
        return 1
    if not (program := os.fork()):
        confine(orders)
        os.execv(sys.argv[2], sys.argv[2:])
    while (ended := os.wait())[0] != program:
        pass
    code = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main())
