"""From a grammar in GBNF to a JSON schema for one string that follows it.

llama.cpp, which runs inside Ollama and LM Studio, matches a `pattern` against the characters between the
quotes, before their escapes are undone. So a pattern here describes the escaped text.
"""

import json
import re
from typing import Any

_RULE = re.compile(r"^([\w-]+) ::= (.*)", re.MULTILINE)
_LITERAL = r'"(?:\\.|[^"\\])*"'
_TOKEN = re.compile(rf"{_LITERAL}|\[(?:\\.|[^\]\\])*\]|\{{[\d,]+\}}|[\w-]+|\S")
_ONLY_LITERALS = re.compile(rf"root ::= {_LITERAL}(?: \| {_LITERAL})*")
_CHARACTER = r"\\x[0-9a-fA-F]{2}|\\.|."
_RANGE = re.compile(rf"({_CHARACTER})(?:-({_CHARACTER}))?")
_UNESCAPED = {"n": "\n", "t": "\t", "r": "\r"}
_ESCAPED_IN_JSON = '"\\\n\t'
_RECURSIVE = "any"
"""In a call's grammar, this rule is any JSON value. No pattern can count brackets, so it takes any line."""


def string_schema(grammar: str) -> dict[str, Any]:
    if _ONLY_LITERALS.fullmatch(grammar):
        return {"type": "string", "enum": [_text_of(word) for word in re.findall(_LITERAL, grammar)]}
    rules = dict(_RULE.findall(grammar))
    if _RECURSIVE in rules.get("array", ""):
        rules[_RECURSIVE] = r"[^\n]+"
    return {"type": "string", "pattern": f"^{_pattern('root', rules)}$"}


def as_one_lexeme(grammar: str) -> str:
    """For llguidance, which reads each part of the root greedily, so that a name swallows what ends it."""
    return f"root ::= whole\nwhole{grammar.removeprefix('root')}"


def _pattern(token: str, rules: dict[str, str]) -> str:
    """Each part is a group of its own, so that a repetition after it applies to all of it."""
    if token in rules:
        return f"({''.join(_pattern(part, rules) for part in _TOKEN.findall(rules[token]))})"
    if token.startswith('"'):
        return f"({''.join(map(_one_character, _text_of(token)))})"
    return _class(token[1:-1]) if token.startswith("[") else token


def _text_of(literal: str) -> str:
    return "".join(map(_character, re.findall(_CHARACTER, literal[1:-1])))


def _character(written: str) -> str:
    if len(written) > 2:
        return chr(int(written[2:], 16))
    return written if len(written) == 1 else _UNESCAPED.get(written[1], written[1])


def _one_character(character: str) -> str:
    escaped = re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", json.dumps(character, ensure_ascii=False)[1:-1])
    # A server that goes by the standard looks for the line break itself.
    return rf"({escaped}|\n)" if character == "\n" else escaped


def _class(written: str) -> str:
    is_negated = written.startswith("^")
    ranges = [(_character(a), _character(b or a)) for a, b in _RANGE.findall(written.removeprefix("^"))]
    escapes = [c for c in _ESCAPED_IN_JSON if any(low <= c <= high for low, high in ranges) != is_negated]
    plain = "".join(
        _in_a_class(low) + (f"-{_in_a_class(high)}" if high != low else "")
        for low, high in ranges
        if high not in _ESCAPED_IN_JSON
    )
    inside = rf"^\x00-\x1f\x22\x5c{plain}" if is_negated else plain
    return f"({'|'.join([*([f'[{inside}]'] if inside else []), *map(_one_character, escapes)])})"


def _in_a_class(character: str) -> str:
    return character if character.isalnum() or not character.isascii() else rf"\x{ord(character):02x}"
