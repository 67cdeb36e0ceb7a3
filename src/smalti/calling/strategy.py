"""What the three calling strategies share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from smalti.calling.reader import read_completion
from smalti.calling.reader.cursor import CutOff
from smalti.calling.reader.drafts import unreadable
from smalti.errors import UnreadableReply
from smalti.events import Event, ReplyDiscarded
from smalti.evidence import Assurance, Evidence
from smalti.messages import AssistantMessage, Message, ToolSchema, Usage
from smalti.models.base import Complete, Completion
from smalti.tools import Facts, Tool

Emit = Callable[[Event], None]

ROLE = "You are a careful assistant. Give short, direct answers, in the language of the request."


@dataclass(frozen=True)
class Reply:
    """What the model meant. Where `problem` is set, it tried to call a tool and failed."""

    message: AssistantMessage
    raw: str = ""
    usage: Usage = Usage()  # noqa: RUF009 (it is frozen)
    cut_off: bool = False
    problem: UnreadableReply | None = None
    assurance: Assurance = "unchecked"
    evidence: Sequence[Evidence] = ()

    @classmethod
    def of(
        cls, completion: Completion, message: AssistantMessage, problem: UnreadableReply | None = None
    ) -> "Reply":
        raw = "\n".join([completion.text, *(f"{call.name} {call.arguments}" for call in completion.calls)])
        return cls(message, raw.strip(), completion.usage, completion.cut_off, problem)

    def discarded(self, reason: str, feedback: Sequence[Message] = ()) -> ReplyDiscarded:
        """The event that says why this reply was not used. `feedback` joins the conversation."""
        return ReplyDiscarded(reason=reason, raw=self.raw, usage=self.usage, feedback=list(feedback))


class Strategy(ABC):
    """A way to get the model's next reply. It holds no state of any run."""

    def __init__(self, tools: Mapping[str, Tool], instructions: str | None) -> None:
        self.tools = tools
        """Those that the system prompt tells of. A step may offer more, in `facts.tools`."""
        self.system_prompt = self.write_system_prompt(instructions or ROLE)

    def write_system_prompt(self, instructions: str) -> str:
        return instructions

    @abstractmethod
    async def next_reply(self, facts: Facts, complete: Complete, emit: Emit) -> Reply:
        """Ask the model about `facts.messages`, and emit its visible text as it comes."""


def advertised(tools: Mapping[str, Tool]) -> dict[str, Tool]:
    """Those that the model is told of. The others still run if it calls them."""
    return {name: tool for name, tool in tools.items() if tool.options.superseded_by not in tools}


def schemas_of(tools: Mapping[str, Tool]) -> list[ToolSchema]:
    return [tool.schema for tool in tools.values()]


def read(completion: Completion, tools: Mapping[str, Tool]) -> Reply:
    try:
        message = read_completion(completion, schemas_of(tools))
    except UnreadableReply as problem:
        return Reply.of(completion, AssistantMessage(), problem)
    if completion.cut_off and message.tool_calls:  # more may have been on its way
        return Reply.of(completion, AssistantMessage(), unreadable(CutOff(), message.tool_calls[-1].name))
    return Reply.of(completion, message)
