"""A second opinion on a first call. Shown a tool, a small model calls it, whatever the request.

Asked only whether the tool fits, the same model often knows better.
"""

import re

from smalti.calling.guided.grammar import write_choice_grammar
from smalti.events import CallChecked
from smalti.messages import AssistantMessage, Message, SystemMessage, ToolCall, UserMessage, is_request
from smalti.models.base import Complete, Request
from smalti.text.language import stems
from smalti.tools import Facts

_YES, _NO = "yes", "no"
_INSTRUCTIONS = (
    "Is the tool made for what the request asks, or for a step on the way? "
    f"Being on a similar subject is not enough. Reply {_YES} or {_NO}."
)
_EXAMPLES = (
    ("next_ferry(port): The next sailing from a port.", "When can I get off Harris?", _YES),
    ("next_ferry(port): The next sailing from a port.", "Who built the first steam ferry?", _NO),
    (
        "paint_needed(width, height): Litres of paint for a wall.",
        "How heavy is a wall of 3 by 4 metres?",
        _NO,
    ),
    ("find_book(code): A book's record.", "编号 K-88 那本书的作者多大年纪？", _YES),
    ("tune_string(note): The pitch of a guitar string.", "吉他是哪个国家发明的？", _NO),
    ("switch_lamp(room, on): Switches a lamp.", "It is too dark in the hall and the porch.", _YES),
)
_FEWEST_TERMS = 3
_LONGEST_DESCRIPTION = 300


def needs_second_opinion(call: ToolCall, facts: Facts, instructions: str) -> bool:
    """Only for a made-up argument, since the model also says no to many a lookup that would have helped."""
    tool, asked = facts.tools[call.name], stems(facts.request)
    if tool.groundings or tool.options.examples or not tool.description or facts.calls or facts.must_call:
        return False
    if sum(map(is_request, facts.messages)) > 1 or len(asked) < _FEWEST_TERMS:
        return False  # such a request leans on the instructions, or on what went before
    named = stems(re.sub(r"[_.-]|(?<=[a-z])(?=[A-Z])", " ", tool.name))
    if tool.name in instructions or len(named & asked) * 2 > len(named):
        return False
    given = [call.args.get(name) for name in tool.parameters["required"]]
    return any(not isinstance(value, bool) and not stems(_as_text(value)) & asked for value in given)


def _as_text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


async def second_opinion(call: ToolCall, facts: Facts, complete: Complete) -> CallChecked:
    tool = facts.tools[call.name]
    described = f"{tool.name}({', '.join(tool.parameters['required'])}): {tool.description}"
    turns: list[Message] = [SystemMessage(content=_INSTRUCTIONS)]
    for example, asked, verdict in _EXAMPLES:
        turns += [_question(example, asked), AssistantMessage(content=verdict)]
    turns.append(_question(described[:_LONGEST_DESCRIPTION], facts.request))
    request = Request(turns, grammar=write_choice_grammar([_YES, _NO]), examples=2 * len(_EXAMPLES))
    completion = await complete(request, lambda text: None)
    return CallChecked(
        tool=tool.name, fits=completion.text.strip() != _NO, raw=completion.text, usage=completion.usage
    )


def _question(described: str, request: str) -> UserMessage:
    return UserMessage(content=f"Tool: {described}\nRequest: {request}")
