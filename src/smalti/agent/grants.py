"""What the user has allowed for good in a workspace. It is kept in Smalti's home, where no tool can write."""

import hashlib
import json
import os
from pathlib import Path

from smalti import settings
from smalti.errors import StorageError


def grant(workspace: Path, scope: str) -> None:
    """One file for each grant, so that commands which run at the same time cannot lose one."""
    path = _path(workspace, scope)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_text(json.dumps({"workspace": str(workspace), "scope": scope}), encoding="utf-8")
    except OSError as error:
        raise StorageError.writing(path, error) from error


def is_granted(workspace: Path, scope: str) -> bool:
    return _path(workspace, scope).is_file()


def granted(workspace: Path) -> list[str]:
    try:
        return sorted(json.loads(path.read_bytes())["scope"] for path in _folder(workspace).glob("*.json"))
    except (ValueError, KeyError, TypeError) as error:
        raise StorageError(f"A file in {_folder(workspace)} is damaged. Use --forget.") from error


def forget(workspace: Path) -> None:
    for path in _folder(workspace).glob("*.json"):
        path.unlink()


def _folder(workspace: Path) -> Path:
    return settings.home() / "grants" / _name(str(workspace))


def _path(workspace: Path, scope: str) -> Path:
    return _folder(workspace) / f"{_name(scope)}.json"


def _name(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]
