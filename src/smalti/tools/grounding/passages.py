"""Parameters that hold text copied from somewhere."""

from smalti.language import stems
from smalti.tools.facts import Facts
from smalti.tools.grounding.base import Arguments, Doubt, Grounding


class Passage(Grounding):
    """Text that is usually copied from the request, where it stands on lines of its own."""

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        request, copied = facts.request, (value or "").strip()
        if facts.unread_files and copied not in request.strip().partition("\n")[2]:
            return Doubt(f"the text must come from {facts.unread_files[0]}, which has not been read")
        supplied = request.strip().partition("\n")[2].strip()
        if value is not None and facts.files_to_make and not stems(copied) and stems(supplied):
            return Doubt("the text has no words", [supplied])
        start = request.find(copied)
        if "\n" not in copied or start < 0 or "\n" not in request[:start]:
            return None
        end = request.find("\n", start + len(copied))
        lines = request[request.rindex("\n", 0, start) : end if end > 0 else None].strip()
        return None if lines == copied else Doubt("a line was copied only in part", [lines])


class Excerpt(Grounding):
    """Text that is copied from a file, which must therefore be read first."""

    def waits(self, facts: Facts) -> bool:
        return bool(facts.unread_files)
