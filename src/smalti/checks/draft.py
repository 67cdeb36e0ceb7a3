"""What a check is shown, and what it may say."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from smalti.checks.grounds import Ground
from smalti.checks.support import Support
from smalti.evidence import Assurance, Evidence
from smalti.tools import Facts


@dataclass(frozen=True)
class Draft:
    """An answer that has yet to be checked, with what it may rest on."""

    answer: str
    facts: Facts
    grounds: Sequence[Ground]
    """What the tools' results have shown for this request."""
    asks_for_a_change: Callable[[str], Awaitable[bool | None]]
    """Asks the model whether the request wants this file made or changed. None if it cannot be asked.

    An empty path stands for any file.
    """

    @cached_property
    def support(self) -> Support:
        return Support(self.answer, self.facts.user_text, self.grounds)


@dataclass(frozen=True)
class Objection:
    """What a check found wrong with an answer.

    Args:
        reason: What is wrong, in words for the model.
        retry: Whether the model should try once more, after it has read the reason.
        assurance: The mark that the answer gets if the objection stands.
        notice: What is then added to the answer, in the user's language.
        replaces_answer: Whether the notice then stands alone, since the answer may claim what is not so.
        evidence: What shows the fault.
    """

    reason: str
    retry: bool = True
    assurance: Assurance = "unchecked"
    notice: str = ""
    replaces_answer: bool = False
    evidence: Sequence[Evidence] = ()


Check = Callable[[Draft], Awaitable[Objection | None]]
"""An async function that may object to an answer."""
