"""An answer of a given shape: held by the grammar where there is one, and always validated."""

import copy
import json
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from smalti.agent.extension import Extension, Proceed, RunContext
from smalti.calling import Reply
from smalti.calling.reader.literals import load_value
from smalti.checks.typed_values import invented_values
from smalti.errors import UnusableAnswer, UsageError
from smalti.messages import to_json
from smalti.specialists.intent import asks_for_copied_values
from smalti.tools import Facts
from smalti.tools.flattening import flattened
from smalti.tools.outside_schema import OutsideSchema

_FENCED = re.compile(r"```\w*\s*(.*?)```", re.DOTALL)
_NOT_JSON = object()


class StructuredOutput(Extension):
    _run: RunContext

    def __init__(self, output_type: Any) -> None:
        self._adapter: TypeAdapter[Any] | None = None
        if isinstance(output_type, Mapping):
            self._schema = OutsideSchema(dict(output_type))
            self._schema.check()
        else:
            try:
                self._adapter = TypeAdapter(output_type)
                self._schema = OutsideSchema(self._adapter.json_schema())
            except (PydanticUserError, TypeError, NameError) as error:
                raise UsageError(f"{output_type!r} cannot be an output type: JSON cannot hold it.") from error
        self._flat = flattened(self._schema.written)
        self.instructions = (
            f"Your final answer is JSON that meets this schema, and nothing else:\n{to_json(self._flat)}"
        )

    def for_run(self, run: RunContext) -> Extension:
        own = copy.copy(self)
        own._run = run
        return own

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        reply = await proceed(replace(facts, answer_schema=self._flat))
        if reply.problem or reply.message.tool_calls or not reply.message.content:
            return reply
        try:
            answer = to_json(_json_in(reply.message.content))
            self.read(answer)
            answer = await self._without_invented(answer, facts)
        except UnusableAnswer as problem:
            return replace(reply, problem=problem)
        return replace(reply, message=reply.message.model_copy(update={"content": answer}))

    async def _without_invented(self, answer: str, facts: Facts) -> str:
        """An id or a figure that stands nowhere in the input is emptied, if the type allows that."""
        run, value = self._run, json.loads(answer)
        invented = invented_values(value, self._flat, facts)
        if invented and run.can_consult and not facts.calls:
            invented = invented if await asks_for_copied_values(run.consult, facts.request) else []
        for place in invented:
            if place:
                reduce(getitem, place[:-1], value)[place[-1]] = None
            try:
                self.read(to_json(value if place else None))
            except UnusableAnswer:
                # The value is not repeated, or it would then stand in the conversation.
                where = ".".join(map(str, place)) or "its value"
                raise _invalid(f"has something for {where} that stands nowhere in your input") from None
        return to_json(None if () in invented else value)

    def read(self, answer: str) -> Any:
        if self._adapter:
            try:
                return self._adapter.validate_json(answer)
            except ValidationError as error:
                problems = [
                    ": ".join([*map(str, entry["loc"]), entry["msg"]]) for entry in error.errors()[:5]
                ]
        elif not (problems := self._schema.problems_of(value := json.loads(answer))):
            return value
        raise _invalid(f"does not meet the schema ({'; '.join(problems)})")


def _json_in(answer: str) -> Any:
    """The whole answer, or its one fenced block."""
    fenced = _FENCED.findall(answer)
    for text in [answer, *(fenced if len(fenced) == 1 else ())]:
        if (value := load_value(text, _NOT_JSON)) is not _NOT_JSON:
            return value
    raise _invalid("is not JSON")


def _invalid(why: str) -> UnusableAnswer:
    return UnusableAnswer(f"Your answer {why}. Give it again, as JSON alone.", "invalid_output")
