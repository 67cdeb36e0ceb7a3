"""Holds a guided call against the files and the earlier calls, and narrows what the next try may be."""

from collections.abc import Sequence
from dataclasses import replace

from smalti.calling.guided.allowed import Allowed
from smalti.calling.guided.hooks import Hooks
from smalti.errors import OutcomeUnknown
from smalti.messages import AssistantMessage, ToolCall
from smalti.text.language import fold
from smalti.tools import Doubt, Facts

Objection = tuple[str, Allowed]


class Review:
    """The checks of one step. A tool that changes things is never forced on the model."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self.hooks = Hooks(facts)
        self._opening = self.allowed = self.hooks.opening()
        self._raised: list[Allowed] = []

    def object_to(self, message: AssistantMessage) -> str | None:
        """Why the reply should be written again, if it should. `allowed` then holds the new limits."""
        calls = message.tool_calls
        objection = self._to_call(calls[0]) if calls else self._to_answer(message.content)
        if objection is None or objection[1] == self.allowed:
            return None
        if self._facts.must_call and not objection[1].tools:
            return None
        reason, self.allowed = objection
        return reason

    def rule_out(self, call: ToolCall) -> str:
        """The model's best guess was unfit, so only tools that have checks of their own remain."""
        allowed = self._without(call.name)
        tools = {name: held for name, held in allowed.tools.items() if self._facts.tools[name].groundings}
        self.allowed = replace(allowed, tools=tools)
        return f"{call.name} is not made for this"

    def sound_calls(self, calls: Sequence[ToolCall]) -> list[ToolCall]:
        """Without the doubtful ones, which may need an earlier one's result, or any change after one."""
        sound, doubted = list(calls[:1]), False
        for call in calls[1:]:
            if self._doubt(call) or self.hooks.holds_a_guess(call):
                doubted = True
            elif doubted and not self._facts.tools[call.name].options.read_only:
                break
            elif not self._is_repeat(call, sound) and not self._reverses(call, sound):
                sound.append(call)
        return sound

    def is_worth_making(self, calls: Sequence[ToolCall]) -> bool:
        """Of the call that was asked for in place of an answer."""
        return bool(calls) and not self._is_repeat(calls[0]) and self.hooks.is_founded(calls[0])

    def _to_call(self, call: ToolCall) -> Objection | None:
        if self._is_repeat(call):
            return "that call was already made", self._after_straying(call)
        if self._reverses(call, self._facts.calls):
            return "that would undo the change that was just made", self._after_straying(call)
        if self.hooks.owed and call.name not in self.hooks.owed and self.hooks.holds_a_guess(call):
            return "it rests on something that has not been looked up", self._without(call.name)
        if not (found := self._doubt(call)):
            return None
        parameter, doubt = found
        if not doubt.choices:
            return doubt.reason, self._without(call.name)
        narrowed = {**self.allowed.tools.get(call.name, {}), parameter: doubt}
        return doubt.reason, Allowed({call.name: narrowed}, answer=False, most_calls=1)

    def _to_answer(self, answer: str) -> Objection | None:
        """Each is raised once."""
        objection = next((o for o in self.hooks.objections_to(answer) if o[1] not in self._raised), None)
        self._raised += [objection[1]] if objection else []
        return objection

    def _without(self, name: str) -> Allowed:
        """What is still owed, if another tool can see to it. Otherwise all the other tools, or an answer."""
        owed = self.hooks.owed
        owed.pop(name, None)
        others = {other: narrowed for other, narrowed in self._opening.tools.items() if other != name}
        self._opening = Allowed(dict(owed) or others, answer=not owed, most_calls=1)
        return self._opening

    def _after_straying(self, call: ToolCall) -> Allowed:
        """A model that repeats itself would try every other tool before it answered. It gets one try."""
        has_strayed, allowed = self._opening.most_calls == 1, self._without(call.name)
        is_stuck = has_strayed or self._has_failed(call) or self._facts.tools[call.name].options.undoable
        return Allowed({}) if is_stuck and allowed.answer else allowed

    def _doubt(self, call: ToolCall) -> tuple[str, Doubt] | None:
        tool = self._facts.tools[call.name]
        for parameter, grounding in tool.groundings.items():
            value = call.args.get(parameter)
            doubt = grounding.doubt(None if value is None else str(value), call.args, self._facts)
            if doubt and doubt.choices and not tool.options.read_only:
                # A change is steered only to what the user named.
                named = [choice for choice in doubt.choices if fold(choice) in fold(self._facts.user_text)]
                doubt = replace(doubt, choices=named) if named else None
            if doubt:
                return parameter, doubt
        return None

    def _reverses(self, call: ToolCall, earlier: Sequence[ToolCall]) -> bool:
        """Whether it is the last change to a file again, with its arguments swapped."""
        if not earlier or not self._facts.tools[call.name].options.undoable:
            return False
        last = earlier[-1]
        has_same_values = sorted(map(str, last.args.values())) == sorted(map(str, call.args.values()))
        return (
            last.name == call.name
            and has_same_values
            and last.args != call.args
            and not self._has_failed(last)
        )

    def _has_failed(self, made: ToolCall) -> bool:
        ids = {call.id for call in self._facts.calls if call.fingerprint == made.fingerprint}
        results = [m.result for m in self._facts.messages if m.role == "tool" and m.tool_call_id in ids]
        return any(r.error or (r.output or {}).get("status") == "error" for r in results)

    def _is_repeat(self, call: ToolCall, beside: Sequence[ToolCall] = ()) -> bool:
        """Whether the same call was made, and no later step has made a new change."""
        tools = self._facts.tools
        if tools[call.name].options.repeatable or self._may_be_made_again(call):
            return False
        made: set[str] = set()
        repeat = False
        for step in [*self._facts.steps, beside]:
            changes = {c.fingerprint for c in step if c.name in tools and not tools[c.name].options.read_only}
            repeat = any(c.fingerprint == call.fingerprint for c in step) or (repeat and changes <= made)
            made |= changes
        return repeat

    def _may_be_made_again(self, call: ToolCall) -> bool:
        """A file tool whose last call was cut off: a second try shows its diff, and can be undone."""
        results = (
            m.result for m in reversed(self._facts.messages) if m.role == "tool" and m.name == call.name
        )
        error = next((result.error for result in results), None)
        return self._facts.tools[call.name].options.undoable and bool(
            error and error.code == OutcomeUnknown.code
        )
