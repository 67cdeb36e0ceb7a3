"""The first step of an agent with the default tools: what kind of request is this?

Asked to write a call, a small model goes by the request's verb, and takes "calculate the mean in
sales.csv" to the calculator. Asked for one word, in a prompt of its own, it errs far less.
"""

from collections.abc import Sequence
from dataclasses import replace

from smalti.agent.extension import Extension, Proceed, RunContext
from smalti.agent.extensions.briefing import embedder_beside
from smalti.calling import Reply
from smalti.errors import InvalidArgument
from smalti.messages import (
    AssistantMessage,
    Message,
    SystemMessage,
    ToolCall,
    UserMessage,
    is_note,
    is_request,
)
from smalti.sandbox.testing import is_test
from smalti.specialists.intent import (
    asks_to_change_a_test,
    kinds_of,
    may_change_files,
    standing_alone,
    tells_a_fact,
    way_for,
)
from smalti.specialists.making.prompts import OTHER_WORK
from smalti.text.language import language_of, today
from smalti.tools import Facts, Tool

_SPECIALISTS = {"files": "ask_files", "summary": "summarise"}
_SURE = 0.7
_WORKERS = {"make": "make_files", "fix": "fix_code"}
_FOR_LONG_JOBS = {"todo", "task"}
_COVERED = {
    *_FOR_LONG_JOBS,
    *_SPECIALISTS.values(),
    *_WORKERS.values(),
    *(
        "read_file",
        "local_file_search",
        "table_analyzer",
        "calculator",
        "write_file",
        "edit_file",
        "run_python",
    ),
    *("remember", "recall", "forget", "read_result", "apply_changes"),
}
"""The kinds cover these tools. Beside any other, which may answer a question too, the model sees them all."""


class Choosing(Extension):
    def __init__(self, run: RunContext, instructions: str) -> None:
        self._run, self._instructions = run, instructions
        self._way = ""
        self._arguments: dict[str, object] = {}
        self.wants_a_change = False

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        if not self._applies(facts):
            return await proceed(facts)
        self._way = self._way or await self._choose(facts)
        if name := (_SPECIALISTS | _WORKERS).get(self._way):
            return Reply(AssistantMessage(tool_calls=[ToolCall(name=name, args=self._arguments)]))
        if self._way == "talk":
            return await proceed(replace(facts, tools={}, messages=self._without_tools(facts)))
        if self._way == "note":  # left to itself, a small model says "I see", and keeps nothing
            return await proceed(replace(facts, tools={"remember": facts.tools["remember"]}, must_call=True))
        return await proceed(facts)

    async def _choose(self, facts: Facts) -> str:
        if _may_be_kept(facts) and await tells_a_fact(self._run.consult, facts.request):
            return "note"
        chances = await kinds_of(self._run.consult, facts)
        can_work = {*_WORKERS.values()} <= facts.tools.keys()
        if can_work and await may_change_files(self._run.consult, chances, facts):
            way, self._arguments = await _way_of_work(self._run, facts)
            self.wants_a_change = bool(way) or chances["save"] > _SURE
            if way:
                return way
        # What was recalled may hold the answer, and a job may need to be split.
        if is_note(facts.messages[-2]) or _FOR_LONG_JOBS & facts.tools.keys():
            return "tools"
        return await way_for(self._run.consult, facts, chances, embedder_beside(self._run.model))

    def _applies(self, facts: Facts) -> bool:
        """A script has no reply for this step. Pasted text may hold the answer."""
        run, last = self._run, facts.messages[-1]
        has_the_tools = {*_SPECIALISTS.values()} <= facts.tools.keys() <= _COVERED
        is_bare = is_request(last) and "\n\n" not in last.content.strip()
        return has_the_tools and is_bare and run.can_consult and not facts.must_call

    def _without_tools(self, facts: Facts) -> list[Message]:
        """The conversation as an agent with no tools would have it, and the date."""
        date = today(language_of(facts.request))
        turns: list[Message] = [SystemMessage(content=f"{self._instructions}\n{date}")]
        for message in facts.messages:
            if isinstance(message, UserMessage):
                turns.append(message.model_copy(update={"briefing": ""}))
            elif isinstance(message, AssistantMessage) and not message.tool_calls:
                turns.append(message)
        return turns


async def is_all_making(run: RunContext, tools: Sequence[Tool], facts: Facts) -> bool:
    """Whether `make_files`, if it is among these tools, would take on the whole request."""
    if not (run.can_consult and any(tool.name == _WORKERS["make"] for tool in tools)):
        return False
    is_work = await may_change_files(run.consult, await kinds_of(run.consult, facts), facts)
    return is_work and (await _way_of_work(run, facts))[0] == "make"


async def _way_of_work(run: RunContext, facts: Facts) -> tuple[str | None, dict[str, object]]:
    """With the arguments for its tool."""
    from smalti.specialists.making.planning import plan_for

    request = await standing_alone(run.consult, facts.request, facts.messages)
    asked = Facts(facts.workspace, {}, [UserMessage(content=request)])
    try:
        steps = await plan_for(run.consult, asked, embedder_beside(run.model))
    except InvalidArgument:  # it was cut off
        return "tools", {}
    names_only_tests = bool(asked.named_files) and all(map(is_test, asked.named_files))
    if (
        steps[0].action == "edit"
        and names_only_tests
        and not await asks_to_change_a_test(run.consult, request)
    ):
        return "fix", {}
    if steps[0].action in OTHER_WORK:
        return {"fix": "fix", "edit": "tools"}.get(steps[0].action), {}
    return "make", {"steps": list(map(str, steps))}


def _may_be_kept(facts: Facts) -> bool:
    remember = facts.tools.get("remember")
    if remember is None or facts.named_files or facts.unsaved_files:
        return False
    return all(grounding.fits(facts) for grounding in remember.groundings.values())
