"""What every kind of parameter can say about a value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from smalti._compat.step_hooks import StepHooks
from smalti.tools.request_facts import RequestFacts

Arguments = Mapping[str, Any]

MOST_CHOICES = 30


@dataclass(frozen=True)
class Doubt:
    """Why a value looks wrong, and what may stand in its place. With no choices, the tool does not fit."""

    reason: str
    choices: Sequence[str] = ()
    several: bool = False
    """Whether the value is a few of the choices, with spaces between them."""


class Grounding(StepHooks):
    """The base of all kinds of parameter. A kind of your own overrides the parts that it needs."""

    grammar: str | None = None
    """GBNF for the text between the value's quotes."""
    names_a_file: bool = False

    def admit(self, value: str, args: Arguments, facts: RequestFacts) -> str:
        """What the function is given, under every strategy. Its errors say what would be valid."""
        return value

    def doubt(self, value: str | None, args: Arguments, facts: RequestFacts) -> Doubt | None:
        """Whether `guided` should have the call written again. The value is None where it was left out."""
        return None

    def can_make(self, path: str) -> bool:
        """Whether this parameter could name a new file of that name."""
        return False
