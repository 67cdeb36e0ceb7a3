"""`guided`: a grammar holds each reply to the schemas, and a call that cannot work is written again."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from smalti.calling.guided import prompt
from smalti.calling.guided.grammar import write_grammar, write_json_grammar
from smalti.calling.guided.hooks import settled_answer
from smalti.calling.guided.json_forms import OneValue, Step
from smalti.calling.guided.relevance import needs_second_opinion, second_opinion
from smalti.calling.guided.review import Review
from smalti.calling.live_text import LiveProse
from smalti.calling.retrying import Rejection, until_accepted
from smalti.calling.strategy import Emit, Reply, Strategy, advertised, read
from smalti.events import TextDelta
from smalti.messages import AssistantMessage, UserMessage
from smalti.models.base import Complete, Completion, Request
from smalti.system.concurrency import off_loop
from smalti.tools import Facts, Tool

MOST_RETRIES = 3
_HELD_FOR_CHECKS = 200
"""A short answer is shown only once it is whole, since a check may have it written again."""


class Guided(Strategy):
    def __init__(self, tools: Mapping[str, Tool], instructions: str | None) -> None:
        super().__init__(tools, instructions)
        self.examples = prompt.example_turns(advertised(tools))
        self.instructions = instructions or ""

    def write_system_prompt(self, instructions: str) -> str:
        return prompt.system_prompt(instructions, advertised(self.tools)) if self.tools else instructions

    async def next_reply(self, facts: Facts, complete: Complete, emit: Emit) -> Reply:
        if not facts.tools and facts.answer_schema is not None:
            schema = facts.answer_schema
            request = Request(facts.messages, grammar=write_json_grammar(schema), json_form=OneValue(schema))
            completion = await complete(request, lambda text: None)
            return Reply.of(completion, AssistantMessage(content=completion.text.strip()))
        if not facts.tools:
            return read(await complete(Request(facts.messages), LiveProse((), emit).add), {})
        if settled := settled_answer(facts):
            return Reply(AssistantMessage(content=settled))
        review = await off_loop(partial(Review, facts))  # a hook may read files
        tries = _Tries(self, review, facts, complete, emit)
        reply = await until_accepted(tries.ask, tries.review, emit)
        message = reply.message
        if message.tool_calls:
            message = message.model_copy(update={"tool_calls": review.sound_calls(message.tool_calls)})
        elif message.content and facts.answer_schema is None:
            message = message.model_copy(update={"content": review.hooks.completed(message.content)})
        return replace(reply, message=message)


class _Tries:
    """The tries at one reply. The conversation stays the same, and the grammar narrows after each."""

    def __init__(
        self, strategy: Guided, review: Review, facts: Facts, complete: Complete, emit: Emit
    ) -> None:
        self._strategy, self._review, self._facts = strategy, review, facts
        self._complete, self._emit = complete, emit
        self._messages = prompt.conversation(facts, strategy.examples)
        self._retries_left = MOST_RETRIES + 1
        self._rejected_answer: Reply | None = None

    async def ask(self) -> Reply:
        facts, review = self._facts, self._review
        self._retries_left -= 1
        called = {call.name for call in facts.calls}
        allowed = replace(review.allowed, answer=False) if facts.must_call else review.allowed
        hint = [UserMessage(content=allowed.hint, note=True)] if allowed.hint else []
        request = Request(
            [*self._messages, *hint],
            grammar=write_grammar(facts.tools, allowed, called=called, answer=facts.answer_schema),
            examples=len(self._strategy.examples),
            json_form=Step(facts.tools, allowed, called, facts.answer_schema),
        )
        held = max(review.hooks.held_characters, _HELD_FOR_CHECKS if facts.groundings_used else 0)
        return _read_marked(await self._complete(request, _LiveAnswer(held, self._emit).add), facts.tools)

    async def review(self, reply: Reply) -> Reply | Rejection:
        review, calls, answer = self._review, reply.message.tool_calls, self._rejected_answer
        if answer and not review.is_worth_making(calls):
            goes_on = self._retries_left and review.object_to(answer.message)
            return Rejection("the answer needed no such call", instead=None if goes_on else answer)
        if not self._retries_left or not (objection := await self._objection_to(reply)):
            return reply
        if not calls:  # its tokens are counted when it is discarded, so they are left out here
            self._rejected_answer = Reply(reply.message, reply.raw, cut_off=reply.cut_off)
        return Rejection(objection)

    async def _objection_to(self, reply: Reply) -> str | None:
        calls, facts = reply.message.tool_calls, self._facts
        objection = None if reply.problem else self._review.object_to(reply.message)
        if calls and not objection and needs_second_opinion(calls[0], facts, self._strategy.instructions):
            self._emit(checked := await second_opinion(calls[0], facts, self._complete))
            return None if checked.fits else self._review.rule_out(calls[0])
        return objection


def _read_marked(completion: Completion, tools: Mapping[str, Tool]) -> Reply:
    text = completion.text.lstrip().removeprefix(prompt.NO_CALL)
    if text.startswith(prompt.ANSWER_MARK) and not completion.calls:  # it is text, whatever it holds
        answer = text.removeprefix(prompt.ANSWER_MARK).strip()
        return Reply.of(completion, AssistantMessage(content=answer))
    return read(replace(completion, text=text.removeprefix(prompt.CALL_MARK)), tools)


class _LiveAnswer:
    """Shows what follows the answer's mark, once it is too long to be doubted."""

    def __init__(self, held_characters: int, emit: Emit) -> None:
        self._held_characters = held_characters
        self._emit = emit
        self._waiting = ""
        self._begun = False

    def add(self, text: str) -> None:
        self._waiting += text
        if not self._begun:
            before, mark, answer = self._waiting.partition(prompt.ANSWER_MARK)
            if (
                before.lstrip() not in ("", prompt.NO_CALL)
                or not mark
                or len(answer.strip()) <= self._held_characters
            ):
                return
            self._begun, self._waiting = True, answer.lstrip()
        if ready := self._waiting.rstrip():
            self._waiting = self._waiting[len(ready) :]
            self._emit(TextDelta(text=ready))
