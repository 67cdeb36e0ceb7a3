"""What every kind of parameter can say about a value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from smalti.tools.facts import Facts

Arguments = Mapping[str, Any]

MOST_CHOICES = 30


@dataclass(frozen=True)
class Doubt:
    """Why a value looks wrong, and what may stand in its place. With no choices, the tool does not fit."""

    reason: str
    choices: Sequence[str] = ()
    several: bool = False
    """Whether the value is a few of the choices, with spaces between them."""


class Grounding:
    """The base of all kinds of parameter. A kind of your own overrides the parts that it needs."""

    grammar: str | None = None
    """GBNF for the text between the value's quotes."""
    names_a_file: bool = False

    def admit(self, value: str, args: Arguments, facts: Facts) -> str:
        """What the function is given, under every strategy. Its errors say what would be valid."""
        return value

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        """Whether `guided` should have the call written again. The value is None where it was left out."""
        return None

    # The hooks below steer a whole step under `guided`. A `Check` is the newer way to judge an answer.

    def waits(self, facts: Facts) -> bool:
        """Whether no value can be written well yet. Its tool is then not offered until a later step."""
        return False

    def fits(self, facts: Facts) -> bool:
        """Whether any value could be of use now. If not, `guided` leaves the tool out of this step."""
        return True

    def settles(self, facts: Facts) -> bool:
        """Whether its tool has done all that the request asks, so that its result is the answer."""
        return False

    def reminder(self, facts: Facts) -> str | None:
        """What the model is told, once, if it answers without its tool. The choice stays the model's."""
        return None

    def is_guess(self, value: str, facts: Facts) -> bool:
        """Whether the value holds something that is not known yet, so its call should wait for the others."""
        return False

    def can_make(self, path: str) -> bool:
        """Whether this parameter could name a new file of that name."""
        return False

    def owed(self, facts: Facts) -> list[str]:
        """Values that the request names, and that must be looked at before it is answered."""
        return []

    def checks_answers(self, facts: Facts) -> bool:
        """Whether `doubt_answer` may object at this step. A short answer then waits to be checked."""
        return False

    def doubt_answer(self, answer: str, facts: Facts) -> str | None:
        """Why the answer should have come from this parameter's tool."""
        return None

    def left_out_of(self, answer: str, facts: Facts) -> str | None:
        """What the request asked its tool for, and the answer does not give."""
        return None

    def is_founded(self, value: str, facts: Facts) -> bool:
        """Whether a value written in place of a doubted answer is worth a call. If not, the answer stands."""
        return True
