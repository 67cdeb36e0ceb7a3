"""A system call filter that closes what a network namespace leaves open.

A socket that is a file, such as an SSH agent's, can be reached wherever it can be seen.
"""

import platform
import struct

# From the kernel's audit.h and its tables of system calls: the architecture, socket and socketpair.
_NUMBERS = {"x86_64": (0xC000003E, 41, 53), "aarch64": (0xC00000B7, 198, 199)}
_IO_URING_SETUP = 425  # it can open sockets without a system call
_X32_CALLS = 0x40000000
_AF_INET, _AF_INET6, _AF_NETLINK, _SOCK_DGRAM, _SOCK_RAW = 2, 10, 16, 2, 3

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_CALL, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_ALLOW, _FAIL_WITH_EPERM = 0x7FFF0000, 0x00050001


def socket_filter() -> bytes:
    """Classic BPF, as bubblewrap takes it. Empty on an architecture whose numbers are not listed."""
    if platform.machine() not in _NUMBERS:
        return b""
    architecture, socket, socketpair = _NUMBERS[platform.machine()]
    # Each step is an operation, its value, and where to go if true and if false. None is the next step.
    steps: list[tuple[int, int, str | None, str | None]] = [
        (_LOAD, _ARCHITECTURE, None, None),
        (_IF_EQUAL, architecture, None, "fail"),
        (_LOAD, _CALL, None, None),
        (_IF_AT_LEAST, _X32_CALLS, "fail", None),
        (_IF_EQUAL, _IO_URING_SETUP, "fail", None),
        (_IF_EQUAL, socketpair, "pair", None),
        (_IF_EQUAL, socket, None, "allow"),
        (_LOAD, _FIRST_ARGUMENT, None, None),
        (_IF_EQUAL, _AF_INET, "allow", None),
        (_IF_EQUAL, _AF_INET6, "allow", None),
        (_IF_EQUAL, _AF_NETLINK, "allow", "fail"),
    ]
    places = {"pair": len(steps)}
    steps += [  # one of a datagram pair could send to any other socket
        (_LOAD, _SECOND_ARGUMENT, None, None),
        (_AND, 0xF, None, None),
        (_IF_EQUAL, _SOCK_DGRAM, "fail", None),
        (_IF_EQUAL, _SOCK_RAW, "fail", "allow"),
    ]
    places |= {"allow": len(steps), "fail": len(steps) + 1}
    steps += [(_RETURN, _ALLOW, None, None), (_RETURN, _FAIL_WITH_EPERM, None, None)]
    return b"".join(
        struct.pack("=HBBI", operation, *(places[to] - here - 1 if to else 0 for to in targets), value)
        for here, (operation, value, *targets) in enumerate(steps)
    )
