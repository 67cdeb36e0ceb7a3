"""Parameters that hold a program."""

import re

from smalti.language import mentions
from smalti.tools.facts import Facts
from smalti.tools.grounding.base import Arguments, Doubt, Grounding

_RUNNING = re.compile(r"\b(?:run|execute|test|try)\b|运行|执行|测试|试一?[试下]|跑一?[下遍]", re.IGNORECASE)
_CONSTANT = r"""(?:"[^"]*"|'[^']*'|-?[\d.]+)"""
_ONLY_A_CONSTANT = re.compile(
    rf"{_CONSTANT}|print\({_CONSTANT}\)|(\w+) *= *{_CONSTANT}[;\s]+(?:print\(\1\)|\1)"
)
_UNRUN = "({} has not been run. If the request asks to run or test it, do that now.)"


class Code(Grounding):
    """A program in some language. It can do what any other tool does, but a small model writes it worse."""

    def __init__(self, language: str) -> None:
        self.language = language

    def waits(self, facts: Facts) -> bool:
        return bool(facts.unread_files or facts.files_to_make) and not mentions(facts.request, self.language)

    def reminder(self, facts: Facts) -> str | None:
        last = facts.tools.get(facts.calls[-1].name) if facts.calls else None
        if self.language != "Python" or not last or self in last.groundings.values():
            return None
        if not last.options.undoable and self in facts.groundings_used:
            return None
        script = next((path for path in facts.named_files if path.endswith(".py")), None)
        return _UNRUN.format(script) if script and _RUNNING.search(facts.wording) else None

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        code = (value or "").strip()
        if _ONLY_A_CONSTANT.fullmatch(code) and not mentions(facts.request, "print"):
            return Doubt("the code computes nothing")
        called = set(re.findall(r"(?<![\w.])(\w+)\(", code)) - set(re.findall(r"(?:def|import) (\w+)", code))
        if called & facts.tools.keys():
            return Doubt("code cannot call the tools")
        if unsaved := next((path for path in facts.unsaved_files if path in code), None):
            return Doubt(f"another tool saves {unsaved}")
        return None
