"""One request as one run: of the whole agent, or of the bare model with the caller's tools."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from smalti import events
from smalti.agent import Agent, Extension, RunResult
from smalti.agent.agent import check_prompt
from smalti.agent.extension import Listener, Proceed, RunContext
from smalti.calling import Reply
from smalti.calling.strategy import ROLE
from smalti.errors import AnswerCutOff, StopRun, UsageError
from smalti.messages import AssistantMessage, ToolCall, media_in
from smalti.models.base import Completion, Request
from smalti.system.concurrency import off_loop
from smalti.tools import Facts
from smalti.web.failures import HttpError, NoAnswer, TooLong, Unavailable
from smalti.web.live import LiveRun
from smalti.web.openai.caller_tools import CallerTools
from smalti.web.openai.conversation import conversation_in
from smalti.web.openai.wire import ChatRequest
from smalti.web.site import Site

AGENT = "smalti"
_MOST_TRIES = 6
_FAILURES = {"context_overflow": TooLong, "storage_error": Unavailable, "interrupted": Unavailable}


class Ending(NamedTuple):
    reason: str
    text: str
    calls: Sequence[ToolCall] = ()


class ChatCompletion:
    """Making one checks the request."""

    def __init__(self, asked: ChatRequest, site: Site) -> None:
        self._asked, self._site = asked, site
        self._conversation = conversation_in(asked.messages)
        check_prompt(self._conversation.request)
        self._caller_tools = CallerTools(asked)

    async def run(self, run_id: str, listener: Listener) -> RunResult:
        agent, conversation = await off_loop(self._agent), self._conversation
        for media in media_in(conversation.earlier):
            if media.kind not in agent.model.accepts:
                raise UsageError(f"The model {agent.model.name} takes no {media.kind} input.")
        return await agent.drive(
            run_id, conversation.request, conversation.earlier, listener, steps=conversation.steps
        )

    def ending_of(self, run: LiveRun) -> Ending:
        result, raised = run.result, None if run.task.cancelled() else run.task.exception()
        if isinstance(raised, UsageError):  # a schema's fault may show only once a value is checked
            raise HttpError(str(raised))
        if result.status == "calls_returned":
            reply = next(m for m in reversed(result.messages) if isinstance(m, AssistantMessage))
            return Ending("tool_calls", reply.content, self._caller_tools.handed_back(reply.tool_calls))
        if result.status in ("success", "answer_cut_off"):
            return Ending("stop" if result.status == "success" else "length", result.answer)
        raise _FAILURES.get(result.status, NoAnswer)(
            f"{result.error or 'The run was stopped.'} ({result.status})"
        )

    def trust_in(self, result: RunResult) -> dict[str, Any]:
        """Fields of Smalti's own, for a caller that asked its agent."""
        evidence = [item.model_dump() for item in result.evidence]
        return {"assurance": result.assurance, "evidence": evidence} if self._asks_the_agent else {}

    @property
    def _asks_the_agent(self) -> bool:
        return self._asked.model == AGENT and not self._asked.tools and self._asked.tool_choice != "none"

    def _agent(self) -> Agent:
        asked, instructions = self._asked, self._conversation.instructions
        served = self._site.agent_for(self._site.defaults)
        own: dict[str, Any] = {
            "extensions": [_AsAsked(asked.sampling), self._caller_tools, *served.extensions],
            "approve": self._site.approve_unasked,
            "recipe": None,
        }
        if self._asks_the_agent:
            prompt = f"{served.system_prompt or ROLE}\n\n{instructions}".strip()
            return served.replace(
                system_prompt=prompt, output_type=asked.answer_schema or served.output_type, **own
            )
        return served.replace(
            tools=self._caller_tools.tools.values(),
            system_prompt=instructions,
            output_type=asked.answer_schema,
            max_steps=_MOST_TRIES,
            guidance=False,
            memory=None,
            **own,
        )


class _AsAsked(Extension):
    """The caller's sampling holds, and a reply that reaches the limit ends the run."""

    def __init__(self, sampling: dict[str, Any], run: RunContext | None = None) -> None:
        self._sampling, self._run = sampling, run

    def for_run(self, run: RunContext) -> Extension:
        return _AsAsked(self._sampling, run)

    async def around_model(self, request: Request, proceed: Proceed[Request, Completion]) -> Completion:
        return await proceed(request if request.is_aside else replace(request, sampling=self._sampling))

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        assert self._run
        reply = await proceed(facts)
        if reply.cut_off and reply.problem:
            text = reply.problem.text if isinstance(reply.problem, AnswerCutOff) else ""
            self._run.record(reply.discarded("it was cut off"))
            raise StopRun("answer_cut_off", "The reply reached the limit on its length.", text)
        if (
            not facts.tools
            and self._run.agent.output_type is None
            and (reply.problem or not reply.message.content)
        ):
            # With nothing to call, what looks like a broken call is text, and a `stop` may leave none.
            message = AssistantMessage(content=reply.raw if reply.problem else "")
            self._run.record(events.ModelReplied(message=message, raw=reply.raw, usage=reply.usage))
            raise StopRun("success", "", message.content)
        return reply
