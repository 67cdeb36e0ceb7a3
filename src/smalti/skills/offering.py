"""The specialists as tools for another assistant. Each call is a run of its own, on the user's model.

So the files stay here, and the caller receives only the answer and its evidence.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

from smalti.agent import Agent, Extension
from smalti.agent.extension import Proceed
from smalti.calling import Reply
from smalti.checks.verdicts import specialists_answer
from smalti.errors import SmaltiError, StopRun, ToolError
from smalti.evidence import Assurance, Evidence
from smalti.messages import AssistantMessage, Record, ToolCall
from smalti.skills import Skill, asking, making, toolset
from smalti.system.concurrency import off_loop
from smalti.tools import Facts, Tool, tool


class Answered(Record):
    answer: str
    assurance: Assurance
    evidence: list[Evidence]
    run_id: str


class _CallsFirst(Extension):
    """The caller has chosen the specialist, so the model is asked neither before it nor after."""

    def __init__(self, call: ToolCall) -> None:
        self._call = call

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        if not facts.calls:
            return Reply(AssistantMessage(tool_calls=[self._call]))
        if answer := specialists_answer(facts):
            return Reply(AssistantMessage(content=answer.text))
        raise StopRun("model_error", getattr(facts.messages[-1], "view", "The specialist gave no answer."))


def offered_specialists(chosen: Iterable[Skill], agent_of: Callable[[], Agent]) -> list[Tool]:
    """Those among `chosen`. `agent_of` is called only when one is, since a model may be a long download."""

    async def answered(name: str, request: str, **arguments: str) -> dict[str, Any]:
        try:
            first = _CallsFirst(ToolCall(name=name, args=arguments))
            agent = await off_loop(agent_of)
            result = await agent.replace(tools=toolset(name), extensions=[first], guidance=False).arun(
                request
            )
        except SmaltiError as error:
            raise ToolError(str(error)) from error
        if result.status != "success":
            raise ToolError(result.error or result.status)
        return Answered(
            answer=result.answer, assurance=result.assurance, evidence=result.evidence, run_id=result.run_id
        ).model_dump(mode="json")

    reading = tool(read_only=True, timeout=math.inf, view=_view)
    changing = tool(timeout=math.inf, view=_view)

    @reading
    async def ask_files(question: str) -> dict[str, Any]:
        """Answer one question from the user's documents and tables, with its evidence, or say `not_found`."""
        return await answered("ask_files", question)

    @reading
    async def summarise(path: str) -> dict[str, Any]:
        """Sum up one of the user's documents, of any length."""
        return await answered("summarise", f"Sum up {path}", path=path)

    @changing
    async def make_files(request: str) -> dict[str, Any]:
        """Make or change spreadsheets, charts and Word files from the user's files, as requested."""
        return await answered("make_files", request)

    @changing
    async def fix_code(request: str) -> dict[str, Any]:
        """Find and fix the bug that makes a Python test fail. The request names the files."""
        return await answered("fix_code", request)

    offered: dict[Skill, Skill] = {
        asking.ask_files: ask_files,
        asking.summarise: summarise,
        making.make_files: make_files,
        making.fix_code: fix_code,
    }
    return [Tool(offered[skill]) for skill in chosen if skill in offered]


def _view(output: dict[str, Any], request: str) -> str:
    return f"{output['answer']}\n({output['assurance']})"
