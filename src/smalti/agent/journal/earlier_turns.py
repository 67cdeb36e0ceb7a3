"""A conversation's earlier messages, stored once for all its runs.

Each run starts from the whole conversation, so journals that each held a copy would grow with its square.
The messages go into blocks that never change. A block names the one before it, and is itself named by a hash
of both, so a retry or another process finds the same blocks with no lock and no index.
"""

import hashlib
import json
import re
import weakref
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from smalti.errors import StorageError
from smalti.files.replacing import write_durably
from smalti.messages import Message, to_json
from smalti.text.redaction import redacted

BLOCK = 16
"""How many messages one holds."""

_digests: dict[int, bytes] = {}


class EarlierTurns:
    def __init__(self, runs_folder: Path) -> None:
        self._folder = runs_folder / "earlier"

    def store(self, messages: Sequence[Message], secrets: Collection[str]) -> tuple[str, Sequence[Message]]:
        """The name of the last block, if any, and the messages that are too few to fill another."""
        digests, names = list(map(_digest_of, messages)), [""]
        for end in range(BLOCK, len(messages) + 1, BLOCK):
            names.append(
                hashlib.sha256(names[-1].encode() + b"".join(digests[end - BLOCK : end])).hexdigest()
            )
        stored = next((n for n in reversed(range(1, len(names))) if self._file(names[n]).exists()), 0)
        for number in range(stored, len(names) - 1):
            own = [message.model_dump(mode="json") for message in messages[number * BLOCK :][:BLOCK]]
            block = {"after": names[number], "messages": redacted(own, secrets)}
            self._folder.mkdir(mode=0o700, exist_ok=True)
            write_durably(self._file(names[number + 1]), to_json(block).encode(), mode=0o600)
        return names[-1], messages[(len(names) - 1) * BLOCK :]

    def load(self, name: str) -> list[Any]:
        """The messages of this block and of all before it, as JSON values."""
        blocks: dict[str, list[Any]] = {}
        while name:
            try:
                if name in blocks or not re.fullmatch("[0-9a-f]{64}", name):
                    raise ValueError(name)
                block = json.loads(self._file(name).read_bytes())
                blocks[name], name = list(block["messages"]), str(block["after"])
            except (OSError, ValueError, LookupError, TypeError) as error:
                raise StorageError(
                    f"{self._file(name)} holds earlier turns of this conversation, and is missing or damaged."
                ) from error
        return [message for messages in reversed(blocks.values()) for message in messages]

    def files_of(self, names: Collection[str]) -> list[Path]:
        """Of these blocks, and of all before them that can be traced."""
        found: set[str] = set()
        for name in names:
            while name not in found and re.fullmatch("[0-9a-f]{64}", name):
                found.add(name)
                with suppress(OSError, ValueError, LookupError, TypeError):
                    name = str(json.loads(self._file(name).read_bytes())["after"])
        return list(map(self._file, found))

    def _file(self, name: str) -> Path:
        return self._folder / f"{name}.json"


def _digest_of(message: Message) -> bytes:
    """Kept while the message lives, since every later turn asks again."""
    if (key := id(message)) not in _digests:
        _digests[key] = hashlib.sha256(to_json(message.model_dump(mode="json")).encode()).digest()
        weakref.finalize(message, _digests.pop, key, None)
    return _digests[key]
