"""The methods by which a `Grounding` steers a whole step under `guided`. New code should write a check."""

from typing import Any

Facts = Any
"""`smalti.tools.Facts`, which a lower layer cannot name."""


class StepHooks:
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
