"""Parameters that hold a search query."""

from pathlib import PurePosixPath

from smalti.language import fold, mentions, stem, stems, terms
from smalti.messages import ToolMessage
from smalti.tools.facts import Facts
from smalti.tools.grounding.base import MOST_CHOICES, Arguments, Doubt, Grounding
from smalti.tools.grounding.subjects import document_named_for, terms_in_one_document


class Keywords(Grounding):
    """Words to look for in the user's files."""

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        if value is None or not search_is_untried(facts):
            return None
        written = " ".join(map(str, args.values()))
        if value in facts.files_to_make:
            return Doubt(f"{value} needs no search")
        if known_path := next(
            (path for path in facts.unread_files if PurePosixPath(path).name in written), None
        ):
            return Doubt(f"{known_path} needs no search")
        # Synonyms and translations are worth a try only after the user's own words.
        places = set(map(fold, facts.folders))
        own_words = [term for term in terms(facts.request) if term not in places][:MOST_CHOICES]
        known = stems(f"{facts.request} {facts.results_text}")
        sought = [term for term in terms(value) if term not in places]
        if not own_words or any(stem(term) in known or term in fold(facts.request) for term in sought):
            return None
        return Doubt("the query has nothing that the request looks for", own_words, several=True)

    def waits(self, facts: Facts) -> bool:
        return bool(facts.unread_files) and search_is_untried(facts)

    def owed(self, facts: Facts) -> list[str]:
        if facts.calls or facts.named_files or facts.named_missing:
            return []
        held = terms_in_one_document(facts)
        # An earlier turn or a recalled note may have told all that a search would.
        is_known = facts.results_text and all(mentions(facts.results_text, term) for term in held)
        return [" ".join(held)] if held and not is_known else []

    def checks_answers(self, facts: Facts) -> bool:
        return not facts.calls and document_named_for(facts) is not None

    def doubt_answer(self, answer: str, facts: Facts) -> str | None:
        return f"{document_named_for(facts)} may know better"


def best_hit(facts: Facts) -> str:
    """The path that leads the last result, if that is a search's."""
    last = facts.messages[-1] if facts.messages else None
    if not isinstance(last, ToolMessage) or last.name not in facts.tools:
        return ""
    is_search = any(isinstance(kind, Keywords) for kind in facts.tools[last.name].groundings.values())
    return last.view.partition(": ")[0] if is_search else ""


def search_is_untried(facts: Facts) -> bool:
    offered = any(isinstance(kind, Keywords) for kind in facts.groundings)
    return offered and not any(isinstance(kind, Keywords) for kind in facts.groundings_used)
