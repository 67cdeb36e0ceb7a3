"""Fixture mode: presets stand in for the model, the tools and the memory."""

from pydantic import ConfigDict

from smalti.agent import Extension
from smalti.agent.extension import Proceed, RunContext
from smalti.calling import Reply
from smalti.course.described_tool import tools_in
from smalti.course.files import InputError, Json, PathLike, Section, beside, checked, read_json
from smalti.course.formats import ai_message_from, tool_message_from
from smalti.course.run_record import RunRecord
from smalti.course.runtime_input import FixturePaths
from smalti.messages import ToolCall, ToolMessage
from smalti.tools import Facts


class _Doc(Section):
    memory_id: str
    memory_type: str
    content: str


class _Selected(Section):
    model_config = ConfigDict(extra="allow")

    selected_memory_docs: list[_Doc]


class Presets(Extension):
    def __init__(self, paths: FixturePaths, input_file: PathLike, record: RunRecord) -> None:
        memory, schemas, self._replies_file, self._results_file = (beside(input_file, p) for _, p in paths)
        checked(_Selected, selected := read_json(memory), memory)
        self.selected_memory: Json = selected
        self.tools = tools_in(read_json(schemas), schemas)
        replies = checked(list[Json], read_json(self._replies_file), self._replies_file)
        self._replies = [ai_message_from(reply, self._replies_file) for reply in replies]
        self._results = checked(dict[str, Json], read_json(self._results_file), self._results_file)
        self._record, record.preset_results = record, self._results

    def for_run(self, run: RunContext) -> Extension:
        run.asks_model = False
        return self

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        if (used := len(self._record.turns)) >= len(self._replies):
            raise InputError(f"{self._replies_file} ran out after {used} messages, before a final answer.")
        return Reply(self._replies[used])

    async def around_tool(self, call: ToolCall, proceed: Proceed[ToolCall, ToolMessage]) -> ToolMessage:
        if call.id not in self._results:
            raise InputError(f"{self._results_file} has no ToolMessage for the call {call.id}.")
        return tool_message_from(self._results[call.id], self._results_file, {})
