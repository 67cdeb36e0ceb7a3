"""Which ids are known, and which parameter each may be given to."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from smalti.checks.numerals import numbers_known_from
from smalti.checks.sourcing import is_an_id, stands_in
from smalti.messages import ToolCall, ToolMessage
from smalti.tools import Facts, Tool

_CODE = re.compile(r"[A-Za-z0-9][\w.@-]*[A-Za-z0-9]|\d", re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*")


def id_parameters(tool: Tool) -> list[str]:
    """Those that must be given one id."""
    properties = tool.offered_parameters
    return [
        name
        for name in tool.parameters["required"]
        if is_an_id(name)
        and properties[name].get("type") in ("string", "integer")
        and "enum" not in properties[name]
    ]


def invented_id(call: ToolCall, tool: Tool, facts: Facts) -> str | None:
    source = _all_text(facts)
    values = (str(call.args[name]) for name in id_parameters(tool) if name in call.args)
    return next((value for value in values if not stands_in(value, source)), None)


def has_a_guessed_number(call: ToolCall, tool: Tool, facts: Facts) -> bool:
    """It may be an id under another name. It may as well be 60 for "an hour", so this is only a doubt."""
    # Not from the system prompt, whose worked examples are full of numbers.
    known = numbers_known_from(f"{facts.user_text}\n{facts.results_text}")
    values = (call.args.get(name) for name in tool.parameters["required"])
    return any(type(value) is int and abs(value) not in known for value in values)


def _all_text(facts: Facts) -> str:
    return f"{facts.messages[0].content}\n{facts.user_text}\n{facts.results_text}"


class KnownIds:
    def __init__(self, facts: Facts, tools: Mapping[str, Tool]) -> None:
        self._by_name: dict[str, list[str]] = {}
        self._parameters = {_bare(name) for tool in tools.values() for name in tool.parameters["required"]}
        self._given, self._loose = list(_codes_in(facts.user_text)), list[str]()
        for message in facts.messages:
            if isinstance(message, ToolMessage) and message.result.output is not None:
                self._take(message.result.input, None)
                self._take(message.result.output, "")
            elif message.role == "user" and message.note:
                self._given += _codes_in(message.content)

    @property
    def lead_on(self) -> bool:
        """Whether a result has a value under the name of a parameter."""
        return bool(self._parameters & self._by_name.keys())

    def for_parameter(self, name: str, is_a_number: bool) -> list[str]:
        """Those of its name, and those of no known kind."""
        placed = {value for key, own in self._by_name.items() if key in self._parameters for value in own}
        # Where results name this kind of id, their other codes are something else.
        own = self.of_its_name(name)
        unplaced = [value for value in (*self._given, *(() if own else self._loose)) if value not in placed]
        values = dict.fromkeys([*own, *unplaced])
        return [value for value in values if value.isdecimal() or not is_a_number]

    def of_its_name(self, parameter: str) -> list[str]:
        return self._by_name.get(_bare(parameter), [])

    def _take(self, value: Any, key: str | None) -> None:
        """With no key, it is a call's arguments: those show what kind an id is, and bring no new one."""
        if isinstance(value, dict):
            for name, member in value.items():
                self._loose += [name] if key is not None and re.search(r"\d", name) else []
                if key is not None or is_an_id(name):
                    self._take(member, name)
        elif isinstance(value, list):
            for item in value:
                self._take(item, key or "")
        elif isinstance(value, str | int) and not isinstance(value, bool) and key is not None:
            self._by_name.setdefault(_bare(key), []).append(str(value))
            if (is_an_id(key) or key == "result") and " " not in str(value):
                self._loose.append(str(value))
            else:  # a plain number under another name is a price or a count
                self._loose += [
                    code for code in _codes_in(str(value)) if code != str(value) or not code.isdecimal()
                ]


def _codes_in(text: str) -> Iterator[str]:
    words = (word for word in _CODE.findall(text) if not _DATE.fullmatch(word))
    return (word for word in words if re.search(r"[\d@_]", word))


def _bare(name: str) -> str:
    return re.sub(r"_|ids?$", "", name.lower())
