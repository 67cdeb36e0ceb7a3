"""Lets Python write to a workspace that is read-only: each change goes to another folder, and is seen there.

It runs inside the sandbox, so it imports nothing of Smalti's. It is no wall. What gets past it, such as a
child process, finds the workspace read-only. A file is copied only when it is changed.
"""

import _io
import builtins
import errno
import io
import json
import os
import stat
import sys
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_NAMES = "open stat lstat access listdir scandir mkdir rmdir unlink rename chdir chmod utime"
_NAMES += " getxattr listxattr setxattr"
_os = SimpleNamespace(**{name: getattr(os, name) for name in _NAMES.split()})
_open = open


def _exists(path: str) -> bool:
    return bool(_os.access(path, os.F_OK, follow_symlinks=False))


def _failure(code: int, path: object) -> OSError:
    return OSError(code, os.strerror(code), path)


class Entry:
    """What `os.scandir` gives."""

    def __init__(self, folder: str, name: str) -> None:
        self.name, self.path = name, os.path.join(folder, name)

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self) and (follow_symlinks or not self.is_symlink())

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isfile(self) and (follow_symlinks or not self.is_symlink())

    def is_symlink(self) -> bool:
        return os.path.islink(self)

    def is_junction(self) -> bool:
        return False

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self, follow_symlinks=follow_symlinks)


class Entries(Iterator[Entry]):
    def __init__(self, folder: str) -> None:
        self._rest = (Entry(folder, name) for name in os.listdir(folder))

    def __next__(self) -> Entry:
        return next(self._rest)

    def __enter__(self) -> "Entries":
        return self

    def close(self, *failure: object) -> None:
        pass

    __exit__ = close


class Overlay:
    def __init__(self, workspace: str, written: str, removals: str) -> None:
        self._lower, self._upper, self._removals = workspace, written, removals
        self._removed: set[str] = set()

    def inner(self, path: Any) -> str | None:
        """The path below the workspace, with a slash before it. None for one outside, or a descriptor."""
        full = "" if isinstance(path, int) else os.path.abspath(os.fsdecode(path))
        tops = (top for top in (self._upper, self._lower) if f"{full}/".startswith(f"{top}/"))
        return next((full[len(top) :] for top in tops), None)

    def to_read(self, path: Any) -> Any:
        if (inner := self.inner(path)) is None:
            return path
        if inner and (inner in self._removed or _exists(self._upper + inner)):
            return self._upper + inner
        return path if os.path.abspath(path) == self._lower + inner else self._lower + inner

    def to_write(self, path: Any, keeps_content: bool = True) -> Any:
        if (inner := self.inner(path)) is None:
            return path
        if not os.path.isdir(os.path.dirname(self._lower + inner)):
            raise _failure(errno.ENOENT, path)
        upper = self._upper
        for part in inner.split("/")[1 : None if os.path.isdir(path) else -1]:
            if not _exists(upper := f"{upper}/{part}"):
                _os.mkdir(upper)
        if keeps_content and os.path.isfile(path) and not _exists(self._upper + inner):
            with _open(self._lower + inner, "rb") as old, _open(self._upper + inner, "wb") as new:
                new.writelines(iter(lambda: old.read(2**20), b""))
            _os.chmod(self._upper + inner, _os.stat(self._lower + inner).st_mode | stat.S_IWUSR)
        return self._upper + inner

    def open(self, file: Any, mode: str = "r", *more: Any, **options: Any) -> Any:
        if not options.get("opener"):
            file = self.to_write(file, "w" not in mode) if {*mode} & {*"wax+"} else self.to_read(file)
        return _open(file, mode, *more, **options)

    def open_descriptor(self, path: Any, flags: int, *more: Any) -> Any:
        return _os.open(self.to_write(path) if flags & _WRITING else self.to_read(path), flags, *more)

    def listdir(self, path: Any = ".") -> Any:
        names, inner = _os.listdir(self.to_read(path)), self.inner(path)
        if inner is None or isinstance(path, bytes):
            return names
        for top in (self._lower, self._upper):
            names += _os.listdir(top + inner) if _exists(f"{top}{inner}/.") else []
        gone = {
            n for n in names if f"{inner}/{n}" in self._removed and not _exists(f"{self._upper}{inner}/{n}")
        }
        return sorted({*names} - gone)

    def scandir(self, path: Any = ".") -> Any:
        return _os.scandir(path) if self.inner(path) is None else Entries(os.fsdecode(path))

    def mkdir(self, path: Any, mode: int = 0o777) -> None:
        _os.mkdir(self.to_write(path))

    def unlink(self, path: Any) -> None:
        if stat.S_ISDIR(os.lstat(path).st_mode):
            raise _failure(errno.EISDIR, path)
        self._remove(path, _os.unlink)

    def rmdir(self, path: Any) -> None:
        if os.listdir(path):
            raise _failure(errno.ENOTEMPTY, path)
        self._remove(path, _os.rmdir)

    def rename(self, source: Any, target: Any) -> None:
        if stat.S_ISDIR(os.lstat(source).st_mode) and self.inner(source) is not None:
            if f"{os.path.abspath(target)}/".startswith(f"{os.path.abspath(source)}/"):
                raise _failure(errno.EINVAL, source)
            if not os.path.isdir(target) or os.listdir(target):
                self.mkdir(target)
            for name in os.listdir(source):
                self.rename(os.path.join(source, name), os.path.join(target, name))
            self.rmdir(source)
        elif self.inner(source) is None or self.inner(source) != self.inner(target):
            _os.rename(self.to_write(source), self.to_write(target, keeps_content=False))
            if self.inner(source) is not None:
                self._remove(source, _os.unlink)

    def _remove(self, path: Any, remove: Callable[[str], None]) -> None:
        if (inner := self.inner(path)) is None:
            return remove(path)
        if _exists(self._upper + inner):
            remove(self._upper + inner)
        self._removed.add(inner)
        with _open(self._removals, "a") as removals:
            return print(json.dumps(inner[1:]), file=removals)


def install(workspace: str, written: str, removals: str) -> None:
    import posix

    overlay = Overlay(workspace, written, removals)

    def redirected(name: str, place: Callable[[Any], Any]) -> Callable[..., Any]:
        return lambda path, *more, **options: getattr(_os, name)(place(path), *more, **options)

    def in_place_of(real: Callable[..., Any], own: Callable[..., Any]) -> Callable[..., Any]:
        def function(*arguments: Any, **options: Any) -> Any:
            given = {name: value for name, value in options.items() if value is not None}
            return (real if any("dir_fd" in name for name in given) else own)(*arguments, **given)

        return staticmethod(function)  # like a built-in one, it must not become a method of a class

    functions = {
        name: redirected(name, overlay.to_read)
        for name in ("stat", "lstat", "access", "chdir", "getxattr", "listxattr")
    }
    functions |= {name: redirected(name, overlay.to_write) for name in ("chmod", "utime", "setxattr")}
    functions |= {
        n: getattr(overlay, n) for n in ("listdir", "scandir", "mkdir", "rmdir", "unlink", "rename")
    }
    functions |= {"open": overlay.open_descriptor, "remove": overlay.unlink, "replace": overlay.rename}
    for name, own in functions.items():
        function = in_place_of(getattr(os, name), own)
        for module in (os, posix):  # imports go through the second
            setattr(module, name, function)
    for module in (builtins, io, _io):
        vars(module)["open"] = overlay.open
    for name in ("glob", "pathlib", "shutil", "tempfile"):  # they hold on to the functions that they found
        sys.modules.pop(name, None)
