"""The caller's own tools. The model calls them as it would ours, and the calls are handed back unrun."""

from collections.abc import Sequence
from dataclasses import replace

from smalti.agent import Extension
from smalti.agent.extension import Proceed
from smalti.calling import Reply
from smalti.errors import InvalidArgument, StopRun, UnreadableReply, UsageError
from smalti.messages import AssistantMessage, ToolCall, ToolMessage
from smalti.tools import Facts, Tool
from smalti.tools.outside_schema import OutsideSchema
from smalti.tools.repair import repair_arguments
from smalti.tools.schema_tool import tool_of_another_program
from smalti.web.openai.wire import ChatRequest, CustomTool, Function, NarrowedChoice, OfferedTool


class CallerTools(Extension):
    """A call is handed back only once it meets its schema. Until then, the model is told what is wrong."""

    def __init__(self, asked: ChatRequest) -> None:
        functions, choice = [tool.function for tool in asked.tools or ()], asked.tool_choice
        if len({function.name for function in functions}) < len(functions):
            raise UsageError("Two tools have the same name.")
        if isinstance(choice, OfferedTool | CustomTool):
            functions = [function for function in functions if function.name == choice.function.name]
        elif isinstance(choice, NarrowedChoice):
            allowed = {tool.function.name for tool in choice.allowed_tools.tools}
            functions = [function for function in functions if function.name in allowed]
            choice = choice.allowed_tools.mode
        self._must_call = choice not in (None, "none", "auto")
        if self._must_call and not functions:
            raise UsageError("tool_choice asks for a tool that is not among the tools.")
        self._most_calls = 1 if asked.parallel_tool_calls is False else None
        self.tools: dict[str, Tool] = {f.name: _tool_for(f) for f in functions if choice != "none"}

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        reply = await proceed(replace(facts, must_call=self._must_call))
        if self._must_call and not (reply.problem or reply.message.tool_calls):
            return replace(reply, problem=UnreadableReply(f"Reply with a call to {' or '.join(self.tools)}."))
        calls = []
        for call in reply.message.tool_calls[: self._most_calls]:
            try:
                calls.append(self._checked(call) if call.name in self.tools else call)
            except InvalidArgument as error:
                problem = UnreadableReply(str(error), tool_name=call.name)
                return replace(reply, message=AssistantMessage(), problem=problem)
        return replace(reply, message=reply.message.model_copy(update={"tool_calls": calls}))

    async def around_tool(self, call: ToolCall, proceed: Proceed[ToolCall, ToolMessage]) -> ToolMessage:
        if call.name in self.tools:
            raise StopRun("calls_returned", "The calls went back to the program that has the tools.")
        return await proceed(call)  # `read_result`, which a compacted conversation comes with

    def handed_back(self, calls: Sequence[ToolCall]) -> list[ToolCall]:
        return [call for call in calls if call.name in self.tools]

    def _checked(self, call: ToolCall) -> ToolCall:
        tool = self.tools[call.name]
        try:
            tool.validate(call.args)
        except InvalidArgument:
            return call.model_copy(
                update={"args": tool.validate(repair_arguments(call.args, tool.parameters)[0])}
            )
        return call  # unrepaired, since a null that the schema allows is meant


def _tool_for(function: Function) -> Tool:
    schema = OutsideSchema(function.parameters or {"type": "object"})
    try:
        schema.check()
        return tool_of_another_program(function.name, function.description or "", schema)
    except UsageError as error:
        raise UsageError(f"The parameters of {function.name}: {error}") from None
