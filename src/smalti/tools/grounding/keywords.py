"""Parameters that hold a search query."""

from pathlib import PurePosixPath

from smalti.language import fold, mentions, stem, stems, terms
from smalti.tools.facts import Facts
from smalti.tools.grounding.base import MOST_CHOICES, Arguments, Doubt, Grounding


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

    def checks_answers(self, facts: Facts) -> bool:
        return not facts.calls and _note_on_the_subject(facts) is not None

    def doubt_answer(self, answer: str, facts: Facts) -> str | None:
        return f"{_note_on_the_subject(facts)} may know better"


def _note_on_the_subject(facts: Facts) -> str | None:
    notes = (path for path in facts.files if path.lower().endswith((".md", ".txt")))
    return next((path for path in notes if mentions(facts.request, PurePosixPath(path).stem)), None)


def search_is_untried(facts: Facts) -> bool:
    offered = any(isinstance(kind, Keywords) for kind in facts.groundings)
    return offered and not any(isinstance(kind, Keywords) for kind in facts.groundings_used)
