"""Checks a guided reply against the facts, and narrows what the next try may be."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from smalti.calling.guided.grammar import Allowed
from smalti.calling.guided.leads import lead_in
from smalti.errors import OutcomeUnknown
from smalti.language import fold
from smalti.messages import AssistantMessage, ToolCall
from smalti.tools import Code, Condition, Facts, Grounding
from smalti.tools.grounding import Doubt

LONGEST_DOUBTED_ANSWER = 200
_LONGEST_EXCUSE = 800
"""A model that does not do a job often explains at length how it would."""
_UNSAVED = "({} has not been saved. If the request asks for it and you have what goes in it, save it now.)"
_ANOTHER_WAY = "(That program failed. If the results above hold what you need, give it to another tool.)"


class Review:
    """The checks of one step. A tool that changes things is never forced on the model."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._has_strayed = False
        self._tried: list[Allowed] = []
        self._owed = {
            tool: {parameter: Doubt("the request names it", values)}
            for tool, parameter, grounding in self._read_only_groundings()
            if (values := grounding.owed(facts))
        }
        # The first choice is free: any tool may be the one that the named file is meant for.
        held_to_owed = self._owed and facts.calls
        waiting = [
            name
            for name, tool in facts.tools.items()
            if any(k.waits(facts) for k in tool.groundings.values())
        ]
        # Waiting is pointless if nothing else could be done meanwhile.
        ready = [
            name
            for name, tool in facts.tools.items()
            if (name not in waiting or not (self._owed or facts.files_to_make))
            and all(kind.fits(facts) for kind in tool.groundings.values())
        ]
        tools = self._owed if held_to_owed else {name: {} for name in ready}
        self._opening = self.allowed = Allowed(tools, answer=not self._owed)
        self._answer_checks = [
            (tool, grounding)
            for tool, _, grounding in self._read_only_groundings()
            if grounding.checks_answers(facts)
        ]
        self._unsaved = facts.unsaved_files if facts.calls else []
        changing_first = sorted(tools, key=lambda name: facts.tools[name].options.read_only)
        self._reminders = {
            name: hint
            for name in changing_first
            for kind in facts.tools[name].groundings.values()
            if (hint := kind.reminder(facts))
        }
        self._lead = lead_in(facts)
        may_object = self._answer_checks or self._unsaved or self._lead
        self.held_characters = (
            _LONGEST_EXCUSE if self._reminders else LONGEST_DOUBTED_ANSWER if may_object else 0
        )
        """How much of an answer to keep back, since it may yet be discarded."""

    def object_to(self, message: AssistantMessage) -> str | None:
        """Why the reply should be written again, if it should. `allowed` then holds the new limits."""
        objection = (
            self._to_call(message.tool_calls[0]) if message.tool_calls else self._to_answer(message.content)
        )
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

    def completed(self, answer: str) -> str:
        """With any result that was asked for and is missing. Told of it, a small model omits it again."""
        missing = (grounding.left_out_of(answer, self._facts) for _, grounding in self._answer_checks)
        return "\n".join([answer, *filter(None, missing)])

    def sound_calls(self, calls: Sequence[ToolCall]) -> list[ToolCall]:
        """Without the doubtful ones, which may need an earlier one's result, or any change after one."""
        sound, doubted = list(calls[:1]), False
        for call in calls[1:]:
            if self._doubt(call) or self._holds_a_guess(call):
                doubted = True
            elif doubted and not self._facts.tools[call.name].options.read_only:
                break
            elif not self._is_repeat(call, sound) and not self._reverses(call, sound):
                sound.append(call)
        return sound

    def is_worth_making(self, calls: Sequence[ToolCall]) -> bool:
        """Whether the call that was asked for in place of an answer rests on anything that is known."""
        if not calls or self._is_repeat(calls[0]):
            return False
        return all(kind.is_founded(value, self._facts) for kind, value in self._values(calls[0]))

    def _holds_a_guess(self, call: ToolCall) -> bool:
        return any(kind.is_guess(value, self._facts) for kind, value in self._values(call))

    def _values(self, call: ToolCall) -> list[tuple[Grounding, str]]:
        groundings = self._facts.tools[call.name].groundings
        return [(kind, str(call.args.get(name, ""))) for name, kind in groundings.items()]

    def _to_call(self, call: ToolCall) -> tuple[str, Allowed] | None:
        if self._is_repeat(call):
            allowed = self._without(call.name)
            if self._is_failed_program(call) and not self._has_strayed:
                allowed = replace(allowed, hint=_ANOTHER_WAY)
            elif allowed.answer:
                is_stuck = self._has_strayed or self._is_dead_end(call)
                allowed = Allowed({}) if is_stuck else self._unchecked_of(allowed)
            self._has_strayed = True
            return "that call was already made", allowed
        if self._reverses(call, self._facts.calls):
            return "that would undo the change that was just made", self._unchecked_of(
                self._without(call.name)
            )
        if self._owed and call.name not in self._owed and self._holds_a_guess(call):
            return "it rests on something that has not been looked up", self._without(call.name)
        if found := self._doubt(call):
            parameter, doubt = found
            if not doubt.choices:
                allowed = self._without(call.name)
                if (self._has_strayed or self._echoes_its_result(call, parameter)) and allowed.answer:
                    allowed = self._unchecked_of(allowed)
                self._has_strayed = bool(self._facts.calls)
                return doubt.reason, allowed
            narrowed = {**self.allowed.tools.get(call.name, {}), parameter: doubt}
            return doubt.reason, Allowed({call.name: narrowed}, answer=False, most_calls=1)
        return None

    def _to_answer(self, answer: str) -> tuple[str, Allowed] | None:
        """Each doubt is raised once."""
        doubts = self._doubts_of(answer) if len(answer) <= self.held_characters else ()
        if objection := next((doubt for doubt in doubts if doubt[1] not in self._tried), None):
            self._tried.append(objection[1])
        return objection

    def _doubts_of(self, answer: str) -> Iterator[tuple[str, Allowed]]:
        if (lead := self._lead) and lead.is_needed_by(answer):
            yield f"{lead.tool} may be called for", Allowed({lead.tool: {}}, most_calls=1, hint=lead.hint)
        for tool, grounding in self._answer_checks if len(answer) <= LONGEST_DOUBTED_ANSWER else ():
            if tool in self._opening.tools and (reason := grounding.doubt_answer(answer, self._facts)):
                yield reason, Allowed({tool: {}}, answer=False, most_calls=1)
        for path in self._unsaved[:1]:
            makers: dict[str, dict[str, Doubt]] = {
                name: {}
                for name in self._opening.tools
                if any(kind.can_make(path) for kind in self._facts.tools[name].groundings.values())
            }
            yield f"{path} was not saved", Allowed(makers, most_calls=1, hint=_UNSAVED.format(path))
        for name, hint in self._reminders.items():
            yield f"{name} may be called for", Allowed({name: {}}, most_calls=1, hint=hint)

    def _without(self, name: str) -> Allowed:
        """What is still owed, if another tool can see to it. Otherwise all the other tools, or an answer."""
        self._owed.pop(name, None)
        others = {other: narrowed for other, narrowed in self._opening.tools.items() if other != name}
        self._opening = Allowed(dict(self._owed) or others, answer=not self._owed, most_calls=1)
        return self._opening

    def _unchecked_of(self, allowed: Allowed) -> Allowed:
        """A model that strays has what it needs, and would try every other tool before it answered.

        A grounded tool is asked for anyway if the answer needs it. The others have no such check, and stay.
        """
        tools = {name: held for name, held in allowed.tools.items() if not self._facts.tools[name].groundings}
        return replace(allowed, tools=tools)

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

    def _echoes_its_result(self, call: ToolCall, parameter: str) -> bool:
        """A model that hands a tool's last result straight back to it has its answer."""
        last = self._facts.messages[-1]
        return last.role == "tool" and (last.name, last.view) == (call.name, str(call.args.get(parameter)))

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

    def _is_dead_end(self, repeated: ToolCall) -> bool:
        """After a repeated failure, file change, program or query, any other call is a wild one."""
        tool = self._facts.tools[repeated.name]
        return (
            self._has_failed(repeated)
            or tool.options.undoable
            or any(isinstance(k, Code | Condition) for k in tool.groundings.values())
        )

    def _is_failed_program(self, call: ToolCall) -> bool:
        kinds = self._facts.tools[call.name].groundings.values()
        return any(isinstance(kind, Code) for kind in kinds) and self._has_failed(call)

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

    def _read_only_groundings(self) -> Iterator[tuple[str, str, Grounding]]:
        for tool in self._facts.tools.values():
            for parameter, grounding in tool.groundings.items() if tool.options.read_only else ():
                yield tool.name, parameter, grounding
