"""Changes that wait for the user's review, each in a file of its own."""

import json
import logging
from dataclasses import asdict, dataclass, field
from pathlib import Path

from smalti.files.replacing import write_durably
from smalti.memory.layout import digest_of, inside
from smalti.memory.note import now

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Proposal:
    """A change that waits for the user's review.

    To remember `fact`; or, where a note is named, to strike from it the sentence that `fact` outdates.
    """

    fact: str
    scope: str
    note_id: str | None = None
    outdated: str | None = None
    at: str = field(default_factory=lambda: now().isoformat())

    @property
    def id(self) -> str:
        return digest_of(repr((self.fact, self.scope, self.note_id, self.outdated)))[:8]


class Proposals:
    def __init__(self, root: Path) -> None:
        self._root = root

    def waiting(self) -> list[Proposal]:
        found = []
        for file in inside(self._root, ".proposals").glob("*.json"):
            try:
                found.append(Proposal(**json.loads(file.read_bytes())))
            except (ValueError, TypeError) as error:
                log.warning("The proposal %s is skipped: %s.", file, error)
        return sorted(found, key=lambda proposal: (str(proposal.at), proposal.id))

    def add(self, proposal: Proposal) -> Proposal:
        write_durably(self._file_of(proposal), json.dumps(asdict(proposal), ensure_ascii=False).encode())
        return proposal

    def remove(self, proposal: Proposal) -> None:
        self._file_of(proposal).unlink(missing_ok=True)

    def _file_of(self, proposal: Proposal) -> Path:
        return inside(self._root, f".proposals/{proposal.id}.json")
