"""Parameters that hold text copied from somewhere."""

from dataclasses import dataclass

from smalti.files.editing import SavedText
from smalti.tools.facts import Facts
from smalti.tools.grounding.base import Arguments, Doubt, Grounding


class Passage(Grounding):
    """Text that is usually copied from the request, where it stands on lines of its own."""

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        request, copied = facts.request, (value or "").strip()
        if facts.unread_files and copied not in request.strip().partition("\n")[2]:
            return Doubt(f"the text must come from {facts.unread_files[0]}, which has not been read")
        start = request.find(copied)
        if "\n" not in copied or start < 0 or "\n" not in request[:start]:
            return None
        end = request.find("\n", start + len(copied))
        lines = request[request.rindex("\n", 0, start) : end if end > 0 else None].strip()
        return None if lines == copied else Doubt("a line was copied only in part", [lines])


@dataclass(frozen=True)
class Excerpt(Grounding):
    """Text that stands in the file that the parameter `of` names."""

    of: str

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        path = str(args.get(self.of, ""))
        try:
            found = not value or SavedText.read(facts.workspace.file(path)).count(value)
        except (OSError, ValueError):
            return None  # the call will fail, and say why
        return None if found or facts.was_passed(path) else Doubt(f"{path} has not been read")
