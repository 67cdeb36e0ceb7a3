"""The one adapter for the hooks of `Grounding` that steer a whole step, and not just one value.

Programs may override them, and the memory's tools do. With none overridden, nothing here has any effect.
"""

from collections.abc import Iterator, Sequence

from smalti.calling.guided.allowed import Allowed
from smalti.messages import ToolCall, request_index
from smalti.tools import Doubt, Facts, Grounding

_LONGEST_DOUBTED_ANSWER = 200
_LONGEST_EXCUSE = 800
"""A model that does not do a job often explains at length how it would."""


class Hooks:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        kinds = [
            (t, parameter, kind) for t in facts.tools.values() for parameter, kind in t.groundings.items()
        ]
        reading = [(t.name, parameter, kind) for t, parameter, kind in kinds if t.options.read_only]
        self.owed = {
            name: {parameter: Doubt("the request names it", values)}
            for name, parameter, kind in reading
            if (values := kind.owed(facts))
        }
        unfit = {tool.name for tool, _, kind in kinds if not kind.fits(facts)}
        unready = unfit | {tool.name for tool, _, kind in kinds if kind.waits(facts)}
        self._unready = unfit if unready == facts.tools.keys() else unready  # nothing could end the wait
        self._checks = [(name, kind) for name, _, kind in reading if kind.checks_answers(facts)]
        self._reminders = {
            t.name: hint
            for t, _, kind in kinds
            if t.name not in self._unready and (hint := kind.reminder(facts))
        }
        self.held_characters = (
            _LONGEST_EXCUSE if self._reminders else _LONGEST_DOUBTED_ANSWER if self._checks else 0
        )

    def opening(self) -> Allowed:
        """The first choice is free: any tool may be the one that an owed value is meant for."""
        if self.owed and self._facts.calls:
            return Allowed(dict(self.owed), answer=False)
        return Allowed(
            {name: {} for name in self._facts.tools if name not in self._unready}, answer=not self.owed
        )

    def objections_to(self, answer: str) -> Iterator[tuple[str, Allowed]]:
        for name, kind in self._checks if len(answer) <= _LONGEST_DOUBTED_ANSWER else ():
            if name not in self._unready and (reason := kind.doubt_answer(answer, self._facts)):
                yield reason, Allowed({name: {}}, answer=False, most_calls=1)
        for name, hint in self._reminders.items() if len(answer) <= _LONGEST_EXCUSE else ():
            yield f"{name} may be called for", Allowed({name: {}}, most_calls=1, hint=hint)

    def completed(self, answer: str) -> str:
        missing = (kind.left_out_of(answer, self._facts) for _, kind in self._checks)
        return "\n".join([answer, *filter(None, missing)])

    def is_founded(self, call: ToolCall) -> bool:
        return all(kind.is_founded(value, self._facts) for kind, value in self._values(call))

    def holds_a_guess(self, call: ToolCall) -> bool:
        return any(kind.is_guess(value, self._facts) for kind, value in self._values(call))

    def _values(self, call: ToolCall) -> Sequence[tuple[Grounding, str]]:
        groundings = self._facts.tools[call.name].groundings
        return [(kind, str(call.args.get(name, ""))) for name, kind in groundings.items()]


def settled_answer(facts: Facts) -> str | None:
    """The results themselves, where a kind says that its tool has done all that was asked."""
    if facts.answer_schema is not None or not any(kind.settles(facts) for kind in facts.groundings_used):
        return None
    results = [m for m in facts.messages[request_index(facts.messages) :] if m.role == "tool"]
    return "\n".join(m.view for m in results) if all(m.status == "success" for m in results) else None
