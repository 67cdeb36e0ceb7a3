"""From the tools' schemas, and what a step allows, to a grammar in llama.cpp's GBNF."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from smalti.calling.guided.allowed import Allowed, Argument, arguments_of, most_items
from smalti.calling.guided.prompt import ANSWER_MARK, CALL_MARK, NO_CALL
from smalti.messages import to_json
from smalti.tools import Tool
from smalti.tools.grounding import Doubt
from smalti.tools.schema import Schema, alternatives, fixed_values

_JSON_RULES = r"""
string ::= "\"" ([^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4}))* "\""
integer ::= "-"? ("0" | [1-9] [0-9]{0,30})
number ::= integer ("." [0-9]{1,20})? ([eE] [-+]? [0-9]{1,2})?
boolean ::= "true" | "false" | "True" | "False"
null ::= "null" | "None"
comma ::= "," " "?
colon ::= ":" " "?
array ::= "[" (any (comma any)*)? "]"
object ::= "{" (string colon any (comma string colon any)*)? "}"
any ::= string | number | boolean | null | array | object
"""
JSON_TYPES = ("string", "integer", "number", "boolean", "null")
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "\0": r"\x00"})


def write_grammar(
    tools: Mapping[str, Tool],
    allowed: Allowed,
    *,
    called: Collection[str] = (),
    answer: Mapping[str, Any] | None = None,
) -> str:
    """`called` names the tools whose results the model has seen. `answer` is a schema for the answer."""
    rules = _Rules()
    calls = [
        rules.add(_call(tools[name], narrowed, name in called, rules))
        for name, narrowed in allowed.tools.items()
    ]
    opening = ("" if called else NO_CALL) + ANSWER_MARK
    text = r"[^ \n\x00] [^\x00]*" if answer is None else _value(answer, rules)
    replies = [rf"{literal(opening)} [ \n]{{0,2}} {text}"] if allowed.answer else []
    if calls:
        call = rules.add(" | ".join(calls))
        more = rf'("\n" {call}){{0,{allowed.most_calls - 1}}}' if allowed.most_calls > 1 else ""
        replies.append(f"{literal(CALL_MARK)} {call} {more}")
    return rules.with_root(" | ".join(replies))


def write_call_grammar(
    tools: Mapping[str, Tool],
    offered: Mapping[str, Mapping[str, Doubt]],
    *,
    before: str,
    otherwise: Iterable[str],
) -> str:
    """For one bare call. `before` is GBNF for what opens it, and `otherwise` for other whole replies."""
    rules = _Rules()
    calls = " | ".join(rules.add(_call(tools[name], held, True, rules)) for name, held in offered.items())
    return rules.with_root(" | ".join([*([f"{before} ({calls})"] if calls else []), *otherwise]))


def write_json_grammar(schema: Mapping[str, Any]) -> str:
    """For a reply that is one JSON value, and nothing else."""
    rules = _Rules()
    return rules.with_root(_value(schema, rules))


def write_choice_grammar(words: Iterable[str]) -> str:
    return f"root ::= {' | '.join(map(literal, words))}"


class _Rules:
    def __init__(self) -> None:
        self._lines: list[str] = []

    def add(self, body: str) -> str:
        name = f"r{len(self._lines)}"
        self._lines.append(f"{name} ::= {body}")
        return name

    def with_root(self, body: str) -> str:
        return "\n".join([f"root ::= {body}", *self._lines]) + _JSON_RULES


def _call(tool: Tool, narrowed: Mapping[str, Doubt], seen: bool, rules: _Rules) -> str:
    arguments = list(arguments_of(tool, narrowed, seen))
    members = {a.name: f"{literal(f'{a.name}=')} {_argument(a, rules)}" for a in arguments}
    required = [argument.name for argument in arguments if argument.is_required]
    return f'{literal(f"{tool.name}(")} {_members(members, required, rules)} ")"'


def _argument(argument: Argument, rules: _Rules) -> str:
    if doubt := argument.doubt:
        escaped = [to_json(text)[1:-1] for text in doubt.choices]
        choice = rules.add(several_of(escaped) if doubt.several else " | ".join(map(literal, escaped)))
        return choice if argument.schema.get("type") == "integer" else rf'"\"" {choice} "\""'
    return rf'"\"" ({argument.grammar}) "\""' if argument.grammar else _value(argument.schema, rules)


def several_of(words: Iterable[str]) -> str:
    choice = f"({' | '.join(map(literal, words))})"
    return f'{choice} (" " {choice}){{0,5}}'


def _members(members: Mapping[str, str], required: Iterable[str], rules: _Rules) -> str:
    """Members in their order, with commas between those that are written. Built from the last one back."""
    needed = set(required)
    from_here = after_one = '""'
    for name in reversed(list(members)):
        member = rules.add(members[name])
        from_here = rules.add(f"{member} {after_one}" + ("" if name in needed else f" | {from_here}"))
        after_one = rules.add(f"(comma {member}){'' if name in needed else '?'} {after_one}")
    return from_here


def _value(schema: Any, rules: _Rules) -> str:
    return rules.add(" | ".join(_single_value(choice, rules) for choice in alternatives(schema)))


def _single_value(schema: Schema, rules: _Rules) -> str:
    """The shape only. Ranges and patterns are left to validation, whose errors say what is wrong."""
    if values := fixed_values(schema):
        return " | ".join(literal(to_json(value)) for value in values)
    if schema.get("properties"):
        members = {
            name: f"{literal(to_json(name))} colon {_value(member, rules)}"
            for name, member in schema["properties"].items()
        }
        return f'"{{" {_members(members, schema.get("required", []), rules)} "}}"'
    if fixed := schema.get("prefixItems"):
        return f'"[" {" comma ".join(_value(item, rules) for item in fixed)} "]"'
    if schema.get("type") == "array":
        item = _value(schema.get("items"), rules)
        most = most_items(schema)
        more = f"(comma {item})" + (f"{{0,{most - 1}}}" if most else "*")
        items = item if most == 1 else f"{item} {more}"  # llguidance refuses {0,0}
        return f'"[" ({items}){"" if schema.get("minItems") else "?"} "]"'
    if schema.get("type") == "object":
        member = rules.add(f"string colon {_value(schema.get('additionalProperties'), rules)}")
        return f'"{{" ({member} (comma {member})*)? "}}"'
    return str(schema["type"]) if schema.get("type") in JSON_TYPES else "any"


def literal(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'
