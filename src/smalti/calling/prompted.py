"""`prompted`: the schemas stand in the system prompt, and the model replies with a JSON envelope."""

from dataclasses import replace

from smalti.calling.live_text import LiveEnvelope
from smalti.calling.plain_chat import as_plain_chat
from smalti.calling.reader.literals import load_value
from smalti.calling.strategy import Emit, Reply, Strategy, advertised, read, schemas_of
from smalti.messages import AssistantMessage, ToolCall, to_json
from smalti.models.base import Complete, Request
from smalti.tools import Facts


class Prompted(Strategy):
    def write_system_prompt(self, instructions: str) -> str:
        if not self.tools:
            return instructions
        call = AssistantMessage(tool_calls=[ToolCall(name="TOOL", args={"PARAMETER": "VALUE"})])
        return "\n".join(
            [
                f"{instructions}\n\nYou can use these tools:",
                *(to_json(schema["function"]) for schema in schemas_of(advertised(self.tools))),
                "\nReply with one JSON object and nothing else. To use tools:",
                _write_envelope(call),
                "To answer, once you have all that you need:",
                _write_envelope(AssistantMessage(content="YOUR ANSWER")),
            ]
        )

    async def next_reply(self, facts: Facts, complete: Complete, emit: Emit) -> Reply:
        if not facts.tools:
            return read(await complete(Request(facts.messages), LiveEnvelope((), emit).add), {})
        request = Request(as_plain_chat(facts.messages, lambda reply, is_first: _write_envelope(reply)))
        reply = read(await complete(request, LiveEnvelope(facts.tools, emit).add), facts.tools)
        match load_value(reply.message.content):
            case {"content": str(answer), **others} if not others:  # `tool_calls` was left out
                return replace(reply, message=reply.message.model_copy(update={"content": answer}))
        return reply


def _write_envelope(message: AssistantMessage) -> str:
    calls = [{"name": call.name, "args": call.args} for call in message.tool_calls]
    return to_json({"content": message.content, "tool_calls": calls})
