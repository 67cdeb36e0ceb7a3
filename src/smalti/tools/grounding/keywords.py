"""Parameters that hold a search query."""

from smalti.language import fold, stem, stems, terms
from smalti.tools.facts import Facts
from smalti.tools.grounding.base import MOST_CHOICES, Arguments, Doubt, Grounding


class Keywords(Grounding):
    """Words to look for in the user's files."""

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        if value is None or not search_is_untried(facts):
            return None
        if value in (*facts.named_files, *facts.files_to_make) and not facts.was_passed(value):
            return Doubt(f"{value} needs no search")
        # Synonyms and translations are worth a try only after the user's own words.
        places = set(map(fold, facts.folders))
        own_words = [term for term in terms(facts.request) if term not in places][:MOST_CHOICES]
        known = stems(f"{facts.request} {facts.results_text}")
        sought = [term for term in terms(value) if term not in places]
        if not own_words or any(stem(term) in known or term in fold(facts.request) for term in sought):
            return None
        return Doubt("the query has nothing that the request looks for", own_words, several=True)


def search_is_untried(facts: Facts) -> bool:
    offered = any(isinstance(kind, Keywords) for kind in facts.groundings)
    return offered and not any(isinstance(kind, Keywords) for kind in facts.groundings_used)
