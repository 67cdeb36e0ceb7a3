"""What a guided model reads. The tools and the examples come first and never change, so they stay cached."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, starmap
from typing import Any

from smalti.calling.guided.examples import examples_for
from smalti.calling.plain_chat import as_plain_chat
from smalti.messages import (
    AssistantMessage,
    Message,
    SkillResult,
    ToolCall,
    ToolMessage,
    UserMessage,
    is_note,
    is_request,
    to_json,
)
from smalti.text.language import IN_LANGUAGE, language_of
from smalti.tools import Example, Facts, Tool
from smalti.tools.request_facts import without_pasted_text
from smalti.tools.schema import Schema, alternatives, fixed_values

CALL_MARK = "Tool: "
ANSWER_MARK = "Answer:"
# Offered a plain answer at the start, a small model invents one. Asked to name a tool, it finds one.
NO_CALL = f"{CALL_MARK}none\n"
HOW_TO_REPLY = (
    f'Reply with "{CALL_MARK.strip()}" and the calls to make, or "{NO_CALL.strip()}". '
    f'Then give "{ANSWER_MARK}" and your answer.'
)

_PYTHON_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
_REMINDERS = {"en": "Request: {}", "zh": "请求：{}\n" + IN_LANGUAGE["zh"]}


def system_prompt(instructions: str, tools: Mapping[str, Tool]) -> str:
    return "\n".join(
        [
            f"{instructions}\n\nTools:",
            *map(describe, tools.values()),
            f"\n{HOW_TO_REPLY}",
            "Use a tool whenever one fits, and never make up what it would give. If it fails, say why.",
        ]
    )


def example_turns(tools: Mapping[str, Tool]) -> list[Message]:
    return [turn for example in examples_for(tools) for turn in _acted_out(example)]


def conversation(facts: Facts, examples: list[Message]) -> list[Message]:
    system, *rest = _turns(facts.messages)
    return [system, *examples, *rest]


def _turns(messages: Sequence[Message]) -> list[Message]:
    turns = as_plain_chat(messages, _write_reply, _write_reminder)
    return [*turns[:1], *starmap(_in_its_language, pairwise(turns))]


def _in_its_language(before: Message, turn: Message) -> Message:
    """After recalled notes, a small model answers in the language of the worked example."""
    if is_note(before) and is_request(turn) and (hint := IN_LANGUAGE[language_of(turn.content)]):
        return turn.model_copy(update={"content": f"{turn.content}\n{hint}"})
    return turn


def _write_reminder(request: str) -> str:
    """By the end of a result, a small model has lost sight of what was asked."""
    request = without_pasted_text(request)
    return _REMINDERS[language_of(request)].format(request)


def _write_reply(message: AssistantMessage, is_first: bool) -> str:
    calls = "\n".join(map(str, message.tool_calls))
    return CALL_MARK + calls if calls else f"{NO_CALL if is_first else ''}{ANSWER_MARK} {message.content}"


def _acted_out(example: Example) -> list[Message]:
    messages: list[Message] = [UserMessage(content=example.request)]
    for step in example.steps:
        messages.append(
            AssistantMessage(tool_calls=[ToolCall(name=call.name, args=call.args) for call in step])
        )
        for call in step:
            result = SkillResult(skill_name=call.name, status="success", input=call.args)
            messages.append(ToolMessage(tool_call_id="", result=result, view=call.result))
    if example.answer is None:
        return _turns(messages)[:-1]
    return _turns([*messages, AssistantMessage(content=example.answer)])


def describe(tool: Tool) -> str:
    properties = tool.offered_parameters
    required = tool.parameters["required"]
    parameters = [_parameter(name, schema, name in required) for name, schema in properties.items()]
    # A worked example shows the parameters better than words do, and more words tempt a small model.
    notes = (
        []
        if tool.options.examples
        else [f"{n}: {s['description']}" for n, s in properties.items() if "description" in s]
    )
    return "\n  ".join([f"{tool.name}({', '.join(parameters)})", *filter(None, [tool.description]), *notes])


def _parameter(name: str, schema: Schema, required: bool) -> str:
    default = schema.get("default")
    if not required and isinstance(default, str | int) and not fixed_values(schema):
        return f"{name}={to_json(default)}"  # the default shows the type
    return f"{name}{'' if required else '?'}: {_type_of(schema)}" + (
        "" if default is None else f" = {to_json(default)}"
    )


def _type_of(schema: Any) -> str:
    return " | ".join(map(_single_type, alternatives(schema)))


def _single_type(schema: Schema) -> str:
    if values := fixed_values(schema):
        return " | ".join(map(to_json, values))
    if members := schema.get("properties"):
        return (
            "{" + ", ".join(f"{to_json(name)}: {_type_of(member)}" for name, member in members.items()) + "}"
        )
    if fixed := schema.get("prefixItems"):
        return f"[{', '.join(map(_type_of, fixed))}]"
    if schema.get("type") == "array":
        return f"list[{_type_of(schema.get('items'))}]"
    if spelling := {"date": '"YYYY-MM-DD"', "date-time": '"YYYY-MM-DDThh:mm:ss"'}.get(
        schema.get("format", "")
    ):
        return spelling
    return "dict" if schema.get("type") == "object" else _PYTHON_TYPES.get(schema.get("type", ""), "any")
