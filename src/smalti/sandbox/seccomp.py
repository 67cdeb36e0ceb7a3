"""System call filters, which close what namespaces or Landlock leave open. They are classic BPF."""

import platform
import struct
from collections.abc import Iterable, Sequence

# From the kernel's audit.h and its tables of system calls. Each call has its number on x86-64, and then on
# ARM64 if it exists there.
_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_Calls = dict[str, tuple[int, ...]]
_SOCKET, _SOCKETPAIR, _IOCTL, _FCNTL, _PRLIMIT = (41, 198), (53, 199), (16, 29), (72, 25), (302, 261)
_IO_URING_SETUP = (425, 425)  # it can open sockets without a system call
_REACHING_OTHERS: _Calls = {
    "shmget": (29, 194),
    "shmat": (30, 196),
    "shmctl": (31, 195),
    "mq_open": (240, 180),
    "semget": (64, 190),
    "semop": (65, 193),
    "semctl": (66, 191),
    "semtimedop": (220, 192),
    "msgget": (68, 186),
    "msgsnd": (69, 189),
    "msgrcv": (70, 188),
    "msgctl": (71, 187),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "mq_unlink": (241, 181),
    "inotify_add_watch": (254, 27),
    "unshare": (272, 97),
}
_SIGNALS: _Calls = {
    "kill": (62, 129),
    "tkill": (200, 130),
    "tgkill": (234, 131),
    "pidfd_send_signal": (424, 424),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
}
_ATTRIBUTES: _Calls = {
    "chmod": (90,),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "chown": (92,),
    "fchown": (93, 55),
    "lchown": (94,),
    "fchownat": (260, 54),
    "utime": (132,),
    "utimes": (235,),
    "futimesat": (261,),
    "utimensat": (280, 88),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "setxattrat": (463, 463),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
    "removexattrat": (466, 466),
    "file_setattr": (469, 469),
}
_SCHEDULING: _Calls = {
    "setpriority": (141, 140),
    "ioprio_set": (251, 30),
    "sched_setparam": (142, 118),
    "sched_setscheduler": (144, 119),
    "sched_setaffinity": (203, 122),
    "sched_setattr": (314, 274),
}
_LEAVING_THE_GROUP: _Calls = {"setsid": (112, 157), "setpgid": (109, 154)}
_X32_CALLS = 0x40000000
_AF_INET, _AF_INET6, _AF_NETLINK, _SOCK_DGRAM, _SOCK_RAW = 2, 10, 16, 2, 3
_FS_IOC_SETFLAGS, _FS_IOC_FSSETXATTR, _F_SETOWN, _F_SETOWN_EX = 0x40086602, 0x401C5820, 8, 15

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_CALL, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_ALLOW, _FAIL_WITH_EPERM, _DO_NOTHING = 0x7FFF0000, 0x00050001, 0x00050000

_Step = tuple[int, int, int, int]
"""An operation, how many steps to skip if true and if false, and its value."""


def is_supported() -> bool:
    return platform.machine() in _ARCHITECTURES


def socket_filter() -> bytes:
    """For a network namespace. A socket that is a file, such as an SSH agent's, is reached where it is seen.

    Empty on an architecture whose numbers are not listed.
    """
    families = (_AF_INET, _AF_INET6, _AF_NETLINK)
    return _program(_only_with(_SOCKET, _FIRST_ARGUMENT, families)) if is_supported() else b""


def landlock_filter(*, may_signal: bool) -> bytes:
    """Landlock guards what files hold, but not their attributes, nor the user's other processes.

    Ordinary programs set attributes and start sessions, so those calls succeed and do nothing.
    """
    steps = _always([_SOCKET, *_REACHING_OTHERS.values()], _FAIL_WITH_EPERM)
    steps += _always((_ATTRIBUTES | _SCHEDULING | _LEAVING_THE_GROUP).values(), _DO_NOTHING)
    steps += _only_with(_PRLIMIT, _FIRST_ARGUMENT, [0])
    steps += _never_with(_IOCTL, _SECOND_ARGUMENT, [_FS_IOC_SETFLAGS, _FS_IOC_FSSETXATTR])
    if not may_signal:
        steps += _always(_SIGNALS.values(), _FAIL_WITH_EPERM)
        steps += _never_with(_FCNTL, _SECOND_ARGUMENT, [_F_SETOWN, _F_SETOWN_EX])
    return _program(steps)


def _program(own: list[_Step]) -> bytes:
    steps = [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 1, 0, _ARCHITECTURES[platform.machine()]),
        (_RETURN, 0, 0, _FAIL_WITH_EPERM),
        (_LOAD, 0, 0, _CALL),
        (_IF_AT_LEAST, 0, 1, _X32_CALLS),
        (_RETURN, 0, 0, _FAIL_WITH_EPERM),
        *_always([_IO_URING_SETUP], _FAIL_WITH_EPERM),
        # One of a datagram pair could send to any other socket.
        *_never_with(_SOCKETPAIR, _SECOND_ARGUMENT, [_SOCK_DGRAM, _SOCK_RAW], mask=0xF),
        *own,
        (_RETURN, 0, 0, _ALLOW),
    ]
    return b"".join(struct.pack("=HBBI", *step) for step in steps)


def _on_call(numbers: tuple[int, ...], body: list[_Step]) -> list[_Step]:
    place = list(_ARCHITECTURES).index(platform.machine())
    return [(_IF_EQUAL, 0, len(body), numbers[place]), *body] if numbers[place:] else []


def _always(calls: Iterable[tuple[int, ...]], verdict: int) -> list[_Step]:
    return [step for numbers in calls for step in _on_call(numbers, [(_RETURN, 0, 0, verdict)])]


def _only_with(call: tuple[int, ...], argument: int, values: Sequence[int]) -> list[_Step]:
    return _on_call(call, [(_LOAD, 0, 0, argument), *_matching(values, _ALLOW, _FAIL_WITH_EPERM)])


def _never_with(
    call: tuple[int, ...], argument: int, values: Sequence[int], mask: int = 0xFFFFFFFF
) -> list[_Step]:
    loading = [(_LOAD, 0, 0, argument), (_AND, 0, 0, mask)]
    return _on_call(call, [*loading, *_matching(values, _FAIL_WITH_EPERM, _ALLOW)])


def _matching(values: Sequence[int], verdict: int, otherwise: int) -> list[_Step]:
    tests = [(_IF_EQUAL, len(values) - place, 0, value) for place, value in enumerate(values)]
    return [*tests, (_RETURN, 0, 0, otherwise), (_RETURN, 0, 0, verdict)]
