"""Parameters that hold a program."""

import re

from smalti.language import mentions
from smalti.tools.facts import Facts
from smalti.tools.grounding.base import Arguments, Doubt, Grounding


class Code(Grounding):
    """A program in some language. It can do what any other tool does, but a small model writes it worse."""

    def __init__(self, language: str) -> None:
        self.language = language

    def waits(self, facts: Facts) -> bool:
        return bool(facts.unread_files or facts.files_to_make) and not mentions(facts.request, self.language)

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        code = (value or "").strip()
        if re.fullmatch(r"""print\((["'])[^"']*\1\)""", code) and not mentions(facts.request, "print"):
            return Doubt("the code computes nothing")
        called = set(re.findall(r"(?<![\w.])(\w+)\(", code)) - set(re.findall(r"(?:def|import) (\w+)", code))
        if called & facts.tools.keys():
            return Doubt("code cannot call the tools")
        if unsaved := next((path for path in facts.unsaved_files if path in code), None):
            return Doubt(f"another tool saves {unsaved}")
        return None
