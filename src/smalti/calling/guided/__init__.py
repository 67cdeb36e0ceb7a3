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
from smalti.calling.strategy import Emit, Reply, Strategy, advertised, read
from smalti.concurrency import off_loop
from smalti.events import ReplyDiscarded, TextDelta
from smalti.messages import AssistantMessage, UserMessage
from smalti.models.base import Complete, Completion, Request
from smalti.tools import Facts, Tool

MOST_RETRIES = 3
_HELD_FOR_CHECKS = 200
"""A short answer is shown only once it is whole, since a check may have it written again."""


class Guided(Strategy):
    def __init__(self, tools: Mapping[str, Tool], instructions: str | None) -> None:
        super().__init__(tools, instructions)
        self._examples = prompt.example_turns(advertised(tools))
        self._instructions = instructions or ""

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
        reply = await self._reviewed_reply(review, facts, complete, emit)
        message = reply.message
        if message.tool_calls:
            message = message.model_copy(update={"tool_calls": review.sound_calls(message.tool_calls)})
        elif message.content and facts.answer_schema is None:
            message = message.model_copy(update={"content": review.hooks.completed(message.content)})
        return replace(reply, message=message)

    async def _reviewed_reply(self, review: Review, facts: Facts, complete: Complete, emit: Emit) -> Reply:
        messages = prompt.conversation(facts, self._examples)
        called = {call.name for call in facts.calls}
        held = max(review.hooks.held_characters, _HELD_FOR_CHECKS if facts.groundings_used else 0)
        doubted_answer = None
        for retries_left in range(MOST_RETRIES, -1, -1):
            # The prompt stays between tries, so the engine reads no token twice.
            allowed = replace(review.allowed, answer=False) if facts.must_call else review.allowed
            grammar = write_grammar(facts.tools, allowed, called=called, answer=facts.answer_schema)
            hint = [UserMessage(content=review.allowed.hint, note=True)] if review.allowed.hint else []
            form = Step(facts.tools, allowed, called, facts.answer_schema)
            request = Request([*messages, *hint], (), grammar, examples=len(self._examples), json_form=form)
            completion = await complete(request, _LiveAnswer(held, emit).add)
            reply = _read_marked(completion, facts.tools)
            calls = reply.message.tool_calls
            if doubted_answer and not review.is_worth_making(calls):
                emit(_discarded(reply, "the answer needed no such call"))
                if retries_left and review.object_to(doubted_answer.message):
                    continue
                return doubted_answer
            objection = review.object_to(reply.message) if retries_left and not reply.problem else None
            if (
                retries_left
                and calls
                and not objection
                and needs_second_opinion(calls[0], facts, self._instructions)
            ):
                emit(checked := await second_opinion(calls[0], facts, complete))
                objection = None if checked.fits else review.rule_out(calls[0])
            if objection is None:
                break
            emit(_discarded(reply, objection))
            if not calls:
                doubted_answer = Reply(reply.message, reply.raw, cut_off=reply.cut_off)
        return reply


def _discarded(reply: Reply, reason: str) -> ReplyDiscarded:
    return ReplyDiscarded(reason=reason, raw=reply.raw, usage=reply.usage)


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
