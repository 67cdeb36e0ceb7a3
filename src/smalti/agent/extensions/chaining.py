"""Where one of the user's functions needs an id from another, a prompt of its own chooses each call."""

from dataclasses import replace

from smalti.agent.extension import Extension, Proceed, RunContext
from smalti.calling import Reply
from smalti.checks import Draft, Objection
from smalti.checks.effects import NOT_DONE
from smalti.checks.grounds import results_of
from smalti.messages import AssistantMessage, ToolCall, media_in
from smalti.specialists.chains.choosing import Chain
from smalti.specialists.chains.ids import KnownIds, id_parameters, invented_id
from smalti.specialists.intent import standing_alone
from smalti.text.language import language_of
from smalti.tools import Facts, Tool

_MOST_CALLS = 12
_NO_ACTION = {"en": "No function that changes anything has run.", "zh": "没有执行任何改动。"}
_NOTHING_FOUND = {"en": "I did not find the answer. {}", "zh": "没有找到答案。{}"}


class Chaining(Extension):
    def __init__(self, run: RunContext, *, may_answer: bool) -> None:
        """Without `may_answer`, the user has instructions of their own for the answer."""
        self._run, self._may_answer = run, may_answer
        self._chain: Chain | None = None
        self.checks = [self._calls_succeeded]

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        run, own = self._run, {name: tool for name, tool in facts.tools.items() if _is_the_users(tool)}
        is_plain = not (facts.must_call or facts.summarised_calls or media_in(facts.messages))
        if not (own and is_plain and run.can_consult) or len(facts.calls) > _MOST_CALLS:
            return await proceed(facts)
        is_alone = self._may_answer and len(own) == len(facts.tools) and facts.answer_schema is None
        if self._is_a_chain(facts, own, is_alone):
            step = await self._next_step(facts, own)
            if isinstance(step, ToolCall):
                return Reply(AssistantMessage(tool_calls=[step]))
            if step and is_alone and facts.calls:
                return Reply(AssistantMessage(content=step))
        return await self._with_known_ids(await proceed(facts), facts, own)

    def _is_a_chain(self, facts: Facts, own: dict[str, Tool], is_alone: bool) -> bool:
        if len(own) < 2 or (
            facts.messages[-1].role == "user" and facts.calls
        ):  # a check has advice for the model
            return False
        if not facts.calls:
            return is_alone and any(map(id_parameters, own.values())) and "\n\n" not in facts.request
        is_linked = any(map(id_parameters, own.values())) or KnownIds(facts, own).lead_on
        return is_linked and facts.calls[-1].name in own

    async def _next_step(self, facts: Facts, own: dict[str, Tool]) -> ToolCall | str:
        if not self._chain:
            request = await standing_alone(self._run.consult, facts.request, facts.messages)
            self._chain = Chain(self._run.consult, own, request)
        return await self._chain.next_step(facts)

    async def _with_known_ids(self, reply: Reply, facts: Facts, own: dict[str, Tool]) -> Reply:
        calls = reply.message.tool_calls
        invented = [invented_id(call, own[call.name], facts) if call.name in own else None for call in calls]
        if not any(invented):
            return reply
        if sound := calls[: invented.index(next(filter(None, invented)))]:
            return replace(reply, message=reply.message.model_copy(update={"tool_calls": sound}))
        reason = f"the id {invented[0]} is neither in the request nor in a result"
        self._run.record(reply.discarded(reason))
        step = await self._next_step(facts, own)
        return Reply(
            AssistantMessage(content=step) if isinstance(step, str) else AssistantMessage(tool_calls=[step])
        )

    async def _calls_succeeded(self, draft: Draft) -> Objection | None:
        if not self._chain:
            return None
        facts, language = draft.facts, language_of(draft.facts.request)
        results = results_of(facts)
        cause = next((f"{m.name}: {m.result.error.message}" for m in results[::-1] if m.result.error), "")
        others = (m for m in results if m.name in facts.tools and not _is_the_users(facts.tools[m.name]))
        if await self._chain.wants_an_action() and not await self._chain.has_acted(facts) and not any(others):
            notice = NOT_DONE[language].format(f"{_NO_ACTION[language]} {cause}".strip())
            return Objection("No action was taken.", False, "not_done", notice, replaces_answer=True)
        if results and all(message.result.error for message in results):
            return Objection(
                "Each call failed.", False, "not_found", _NOTHING_FOUND[language].format(cause), True
            )
        return None


def _is_the_users(tool: Tool) -> bool:
    module = getattr(tool.function, "__module__", None) or ""
    is_built_in = module.startswith(("smalti.skills", "smalti.agent"))
    return not (is_built_in or tool.groundings or tool.options.examples)
