"""The next call of a chain. A grammar holds each id to those that are known, so none can be invented."""

from collections.abc import Mapping
from dataclasses import replace

from smalti.calling.guided.grammar import literal, write_call_grammar
from smalti.calling.guided.prompt import describe
from smalti.calling.strategy import read
from smalti.checks.grounds import results_of
from smalti.checks.numerals import figures_in, numbers_known_from
from smalti.checks.sourcing import stands_in, unsourced_in
from smalti.errors import InvalidArgument
from smalti.messages import ToolCall
from smalti.models.base import Completion
from smalti.specialists.chains.ids import KnownIds, has_a_guessed_number, id_parameters, invented_id
from smalti.specialists.chains.prompts import (
    ANSWER,
    ASKS_FOR_AN_ACTION,
    CALCULATE,
    CHANGES_THINGS,
    NEED,
    NEXT_CALL,
    after_result,
    asking,
)
from smalti.specialists.prompt import Consult, Prompt
from smalti.specialists.sums import calculate, rounded
from smalti.text.language import IN_LANGUAGE, language_of, today
from smalti.tools import Doubt, Facts, Tool

_MOST_TRIES = 6
_MOST_FAILURES = 3
_MOST_IDS_LISTED = 200
_THOUGHT = rf'"{NEED}" [^\n]{{1,100}} "\n"'
_ANSWER = rf"{literal(ANSWER)} [^\x00]+"
_SUM = rf'{_THOUGHT} "{CALCULATE}" "("* number (")"* " " [-+*/] " " "("* number)+ ")"*'

Offer = dict[str, dict[str, Doubt]]
"""Each function that may be called, with the values that its ids may have."""


class Chain:
    """The calls so far are read from the conversation, so a resumed run simply goes on."""

    def __init__(self, consult: Consult, tools: Mapping[str, Tool], request: str) -> None:
        self._consult, self._tools, self._request = consult, tools, request
        self._verdicts: dict[str, bool] = {}
        self._thoughts: dict[str, str] = {}
        self._doubts: set[str] = set()

    async def wants_an_action(self) -> bool:
        return await self._is_an_action(ASKS_FOR_AN_ACTION, f'"{self._request}"')

    async def changes_things(self, name: str) -> bool:
        """A plain function does not say, so the model judges by its description."""
        tool = self._tools[name]
        return not tool.options.read_only and await self._is_an_action(CHANGES_THINGS, _described(tool))

    async def has_acted(self, facts: Facts) -> bool:
        succeeded = (m.name for m in results_of(facts) if m.name in self._tools and not m.result.error)
        return any([await self.changes_things(name) for name in dict.fromkeys(succeeded)])

    async def next_step(self, facts: Facts) -> ToolCall | str:
        """A call, or the answer. It is empty where no reply could be used."""
        known, turns = KnownIds(facts, self._tools), self._turns(facts)
        offer, answer = self._offer(facts, known), ""
        endings = [_ANSWER, *([_SUM] if facts.calls else [])]
        for _ in range(_MOST_TRIES):
            if not (offer or endings):
                break
            grammar = write_call_grammar(self._tools, offer, before=_THOUGHT, otherwise=endings)
            reply = await replace(NEXT_CALL, grammar=grammar).ask(self._consult, *turns)
            thought, _, line = reply.partition("\n")
            if line.startswith(CALCULATE):
                turns += [reply, self._after(_worked_out(line.removeprefix(CALCULATE), " ".join(turns)))]
                endings = [_ANSWER]
            elif reply.startswith(ANSWER):
                answer, endings = reply.removeprefix(ANSWER).strip(), []
                offer = await self._left_to_look_up(answer, offer, " ".join(turns[::2]), facts, known)
            elif not (calls := read(Completion(line), self._tools).message.tool_calls):
                break
            elif await self._may_be_made(calls[0], facts):
                self._thoughts[calls[0].fingerprint] = thought
                return calls[0]
            else:
                offer.pop(calls[0].name, None)
        return answer

    def _turns(self, facts: Facts) -> list[str]:
        listed = "\n".join(map(_described, self._tools.values()))
        turns = [asking(f"Functions:\n{listed}\n\n{today()}\n", self._request)]
        results = {message.tool_call_id: message.view for message in results_of(facts)}
        for call in facts.calls:
            thought = self._thoughts.get(call.fingerprint, f"{NEED}{call.name}")
            turns += [f"{thought}\n{call}", self._after(results.get(call.id, ""))]
        return turns

    def _after(self, result: str) -> str:
        return after_result(result, self._request + IN_LANGUAGE[language_of(self._request)])

    def _offer(self, facts: Facts, known: KnownIds) -> Offer:
        """A function waits until there is an id for it that it has not been given yet."""
        if sum(bool(message.result.error) for message in results_of(facts)) >= _MOST_FAILURES:
            return {}
        offer: Offer = {}
        for name, tool in self._tools.items():
            choices: dict[str, list[str]] = {}
            for parameter in id_parameters(tool):
                is_all = len(tool.offered_parameters) == 1 and not tool.options.repeatable
                used = {str(call.args.get(parameter)) for call in facts.calls if call.name == name and is_all}
                values = known.for_parameter(
                    parameter, tool.offered_parameters[parameter]["type"] == "integer"
                )
                choices[parameter] = [value for value in values if value not in used]
            if all(choices.values()):
                offer[name] = {
                    p: Doubt("", own) for p, own in choices.items() if len(own) <= _MOST_IDS_LISTED
                }
        return offer

    async def _may_be_made(self, call: ToolCall, facts: Facts) -> bool:
        tool = self._tools[call.name]
        is_a_repeat = any(call.fingerprint == made.fingerprint for made in facts.calls)
        if (is_a_repeat and not tool.options.repeatable) or invented_id(call, tool, facts):
            return False
        if len(self._tools) > 1 and has_a_guessed_number(call, tool, facts) and self._is_new(call.name):
            return False
        return await self.wants_an_action() or not await self.changes_things(call.name)

    async def _left_to_look_up(
        self, answer: str, offer: Offer, source: str, facts: Facts, known: KnownIds
    ) -> Offer:
        """What must be tried before this answer is given. A function that changes things is never forced."""
        results = results_of(facts)
        if not (offer and results) or (await self.wants_an_action() and await self.has_acted(facts)):
            return {}
        # A small figure may be a count. It may as well be a guess at what the next call would give.
        is_counted = any(not stands_in(figure.written, source) for figure in figures_in(answer))
        if not (
            results[-1].result.error or any(unsourced_in(answer, source)) or (is_counted and self._is_new(""))
        ):
            offer = {
                name: held for name, own in offer.items() if (held := self._bare_ids(answer, own, known))
            }
        return {name: own for name, own in offer.items() if not await self.changes_things(name)}

    def _bare_ids(self, answer: str, held: dict[str, Doubt], known: KnownIds) -> dict[str, Doubt]:
        """For a function that takes one id: those that the answer gives in place of what they stand for."""
        for parameter, doubt in held.items() if len(held) == 1 else ():
            own = (value for value in known.of_its_name(parameter) if value in doubt.choices)
            if bare := [
                value for value in own if stands_in(value, answer) and not stands_in(value, self._request)
            ]:
                return {parameter: Doubt("", bare)}
        return {}

    def _is_new(self, doubt: str) -> bool:
        """Each is raised once."""
        is_new = doubt not in self._doubts
        self._doubts.add(doubt)
        return is_new

    async def _is_an_action(self, prompt: Prompt, text: str) -> bool:
        if text not in self._verdicts:
            self._verdicts[text] = (await prompt.chances(self._consult, text, ("info", "action")))[
                "action"
            ] > 0.5
        return self._verdicts[text]


def _described(tool: Tool) -> str:
    return describe(tool).replace("\n  ", ": ", 1)


def _worked_out(expression: str, source: str) -> str:
    try:
        return rounded(calculate(expression, numbers_known_from(source)).result)
    except InvalidArgument as error:
        return f"Error: {error}"
