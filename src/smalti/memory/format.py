"""Which format a store has. A folder of notes with no mark has format 1."""

import json
from pathlib import Path

from smalti.errors import StorageError
from smalti.files.replacing import write_durably
from smalti.memory.layout import inside

_MARK = ".format.json"
FORMAT = "smalti-memory"
VERSION = 1


def check_format(root: Path) -> None:
    try:
        version = json.loads((root / _MARK).read_bytes())["version"]
    except FileNotFoundError:
        return
    except (ValueError, KeyError, TypeError) as error:
        raise StorageError(f"{root / _MARK} is damaged. Delete it; no note is lost.") from error
    if version != VERSION:
        raise StorageError(f"{root} has format {version}, which needs a newer Smalti. Upgrade to use it.")


def mark_format(root: Path) -> None:
    if not (root / _MARK).exists():
        write_durably(inside(root, _MARK), json.dumps({"format": FORMAT, "version": VERSION}).encode())
