"""The first step of an agent with the default tools: what kind of request is this?

Asked to write a call, a small model goes by the request's verb, and takes "calculate the mean in
sales.csv" to the calculator. Asked for one word, in a prompt of its own, it errs far less.
"""

from dataclasses import replace

from smalti.agent.briefing import embedder_beside
from smalti.agent.extension import Extension, Proceed
from smalti.agent.loop import Run
from smalti.calling import Reply
from smalti.language import language_of, today
from smalti.messages import (
    AssistantMessage,
    Message,
    SystemMessage,
    ToolCall,
    UserMessage,
    is_note,
    is_request,
)
from smalti.specialists.intent import tells_a_fact, way_for
from smalti.tools import Facts

_SPECIALISTS = {"files": "ask_files", "summary": "summarise"}
_COVERED = {
    *_SPECIALISTS.values(),
    *(
        "read_file",
        "local_file_search",
        "table_analyzer",
        "calculator",
        "write_file",
        "edit_file",
        "run_python",
    ),
    *("remember", "recall", "forget", "read_result"),
}
"""The kinds cover these tools. Beside any other, which may answer a question too, the model sees them all."""


class Choosing(Extension):
    def __init__(self, run: Run, instructions: str) -> None:
        self._run, self._instructions = run, instructions
        self._way = ""

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        if not self._applies(facts):
            return await proceed(facts)
        self._way = self._way or await self._choose(facts)
        if name := _SPECIALISTS.get(self._way):
            return Reply(AssistantMessage(tool_calls=[ToolCall(name=name)]))
        if self._way == "talk":
            return await proceed(replace(facts, tools={}, messages=self._without_tools(facts)))
        if self._way == "note":  # left to itself, a small model says "I see", and keeps nothing
            return await proceed(replace(facts, tools={"remember": facts.tools["remember"]}, must_call=True))
        return await proceed(facts)

    async def _choose(self, facts: Facts) -> str:
        if _may_be_kept(facts) and await tells_a_fact(self._run.consult, facts.request):
            return "note"
        if is_note(facts.messages[-2]):  # what was recalled may hold the answer
            return "tools"
        return await way_for(self._run.consult, facts, embedder_beside(self._run.model))

    def _applies(self, facts: Facts) -> bool:
        """A script has no reply for this step. Pasted text may hold the answer."""
        run, last = self._run, facts.messages[-1]
        has_the_tools = {*_SPECIALISTS.values()} <= facts.tools.keys() <= _COVERED
        is_bare = is_request(last) and "\n\n" not in last.content.strip()
        return has_the_tools and is_bare and run.model.live and run.takes_grammars and not facts.must_call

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


def _may_be_kept(facts: Facts) -> bool:
    remember = facts.tools.get("remember")
    if remember is None or facts.named_files or facts.unsaved_files:
        return False
    return all(grounding.fits(facts) for grounding in remember.groundings.values())
