"""Gives each answer its assurance and evidence, and has one that fails a check written once more."""

from collections.abc import Sequence
from dataclasses import replace

from smalti.agent.extension import Extension, Proceed, RunContext
from smalti.agent.extensions.choosing import Choosing
from smalti.calling import Reply
from smalti.calling.retrying import Rejection, until_accepted
from smalti.checks import CHECKS, Check, Draft, Objection
from smalti.checks.effects import ANY_FILE, changes_were_made
from smalti.checks.grounds import grounds_of
from smalti.checks.verdicts import as_supported, specialists_answer
from smalti.errors import ModelError
from smalti.evidence import Answer, weakest
from smalti.messages import AssistantMessage, Usage, UserMessage
from smalti.specialists.intent import asks_for_a_change
from smalti.tools import Facts

_ANSWERED = ("checked", "unchecked")


class SpecialistsAnswer(Extension):
    """Where specialists have answered the user's own request, the model could only garble it."""

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        answer = specialists_answer(facts)
        is_final = facts.messages[-1].role == "tool" and facts.answer_schema is None and not facts.must_call
        return Reply(AssistantMessage(content=answer.text)) if answer and is_final else await proceed(facts)


class Checking(Extension):
    def __init__(self, run: RunContext, own_checks: Sequence[Check], choosing: Choosing) -> None:
        self._run, self._own_checks, self._choosing = run, own_checks, choosing
        self._retried: set[Check] = set()
        self._wants_changed: dict[str, bool] = {}

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        asked = facts
        rejected: Reply | None = None

        async def ask() -> Reply:
            return await proceed(asked)

        async def review(reply: Reply) -> Reply | Rejection:
            nonlocal asked, rejected
            if reply.problem or reply.message.tool_calls or not reply.message.content:
                return reply
            answer, objections = await self._judge(reply.message.content, facts)
            message = reply.message.model_copy(update={"content": answer.text})
            marked = replace(reply, message=message, assurance=answer.assurance, evidence=answer.evidence)
            check = next((c for c, o in objections.items() if o.retry and c not in self._retried), None)
            if check is None:
                return marked
            self._retried.add(check)
            advice = UserMessage(content=f"({objections[check].reason})", note=True)
            asked, rejected = replace(facts, messages=[*facts.messages, reply.message, advice]), marked
            return Rejection(objections[check].reason)

        try:
            return await until_accepted(ask, review, self._run.record)
        except ModelError:
            if rejected is None:
                raise
            return replace(rejected, usage=Usage())  # a marked answer is better than none

    async def _judge(self, text: str, facts: Facts) -> tuple[Answer, dict[Check, Objection]]:
        sub_runs = self._run.result.sub_runs
        draft = Draft(text, facts, grounds_of(facts, sub_runs), self._asks_for_a_change)
        checks = CHECKS
        if (answer := specialists_answer(facts)) and answer.text == text:
            # The specialist has checked the rest.
            checks = (changes_were_made,) if facts.named_missing and answer.assurance in _ANSWERED else ()
        else:
            answer = as_supported(draft, sub_runs)
        objections = {check: found for check in (*checks, *self._own_checks) if (found := await check(draft))}
        assurance = weakest([answer.assurance, *(objection.assurance for objection in objections.values())])
        notices = [o.notice for o in objections.values() if o.notice and facts.answer_schema is None]
        own = (
            [] if notices and any(objection.replaces_answer for objection in objections.values()) else [text]
        )
        evidence = [*answer.evidence, *(item for found in objections.values() for item in found.evidence)]
        return Answer(text="\n".join([*own, *notices]), assurance=assurance, evidence=evidence), objections

    async def _asks_for_a_change(self, path: str) -> bool | None:
        run = self._run
        if path == ANY_FILE:
            return self._choosing.wants_a_change or None
        if path not in self._wants_changed and run.can_consult and run.asks_model:
            self._wants_changed[path] = await asks_for_a_change(run.consult, run.facts().request, path)
        return self._wants_changed.get(path)
