"""The order of a run's extensions. The first is the outermost: it sees a reply last, and a call first."""

from collections.abc import Iterable

from smalti.agent.context import ContextBudget
from smalti.agent.extension import Extension, RunContext
from smalti.agent.extensions.applying import Applying
from smalti.agent.extensions.briefing import Briefed
from smalti.agent.extensions.chaining import Chaining
from smalti.agent.extensions.checking import Checking, SpecialistsAnswer
from smalti.agent.extensions.choosing import Choosing
from smalti.agent.extensions.keeping_tests import KeepingTests
from smalti.agent.extensions.prompt_record import PromptRecord
from smalti.agent.extensions.recovery import Recovery
from smalti.agent.extensions.repetition import Repetition
from smalti.agent.extensions.whole_replies import WholeReplies
from smalti.agent.journal import Journal
from smalti.calling.strategy import ROLE


def extensions_for(
    run: RunContext, journal: Journal, given: Iterable[Extension], instructions: str
) -> list[Extension]:
    """The user's extensions, with Smalti's own around and inside them."""
    users = [extension.for_run(run) for extension in given]
    # The user's own instructions may ask for more, or for another style, than a specialist gives.
    takes_any_answer = instructions == ROLE
    choosing, chaining = Choosing(run, instructions), Chaining(run, may_answer=takes_any_answer)
    checks = [check for extension in (chaining, *users) for check in extension.checks]
    return [
        Recovery(run, journal),
        Repetition(run),
        ContextBudget(run, journal.secrets),
        Checking(run, checks, choosing),  # outside the user's, so that it judges what they return
        Applying(),
        *users,
        KeepingTests(run),
        choosing,
        chaining,
        *([SpecialistsAnswer()] if takes_any_answer else []),
        WholeReplies(run),
        Briefed(),
        PromptRecord(run),  # innermost, so that it records the request just as the backend gets it
    ]
