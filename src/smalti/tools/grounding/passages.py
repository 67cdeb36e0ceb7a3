"""Parameters that hold text copied from somewhere."""

import re

from smalti.language import stems
from smalti.tools.facts import Facts
from smalti.tools.grounding.base import Arguments, Doubt, Grounding
from smalti.tools.grounding.paths import heading_of

_ADDITION = re.compile(r"\b(?:add|append|insert)\b|添|加[上入到一]|追加|插入", re.IGNORECASE)
_CHANGE = re.compile(
    rf"{_ADDITION.pattern}|\b(?:change|replace|edit|update|remove|delete|fix|correct|rename|set|make|mark)\b"
    r"|改|换成|替换|删|去掉|更[新正]|设[为成]",
    re.IGNORECASE,
)
_UNCHANGED = "({} has not been changed. If the request asks for a change to it, make that now.)"


class Passage(Grounding):
    """Text that is usually copied from the request, where it stands on lines of its own."""

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        request, copied = facts.request, (value or "").strip()
        if facts.unread_files and copied not in request.strip().partition("\n")[2]:
            return Doubt(f"the text must come from {facts.unread_files[0]}, which has not been read")
        if overwritten := _file_added_to(args, facts):
            first_line = heading_of(overwritten, facts).strip().partition("\n")[0].strip()
            if first_line not in copied:
                return Doubt(f"{overwritten} would lose what it holds")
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

    def reminder(self, facts: Facts) -> str | None:
        has_only_read = facts.calls and all(
            call.name in facts.tools and facts.tools[call.name].options.read_only for call in facts.calls
        )
        is_due = has_only_read and facts.named_files and _CHANGE.search(facts.wording)
        return _UNCHANGED.format(facts.named_files[0]) if is_due else None


def _file_added_to(args: Arguments, facts: Facts) -> str | None:
    path = next((value for value in args.values() if value in facts.named_files), None)
    return path if path and _ADDITION.search(facts.wording) else None
