"""Parameters that hold a search query."""

from smalti.language import fold, stem, stems, terms
from smalti.tools.facts import Facts
from smalti.tools.grounding.base import MOST_CHOICES, Arguments, Doubt, Grounding


class Keywords(Grounding):
    """Words to look for in the user's files."""

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        # Synonyms and translations are worth a try only after the user's own words.
        own_words = terms(facts.request)[:MOST_CHOICES]
        if value is None or not own_words or not search_is_untried(facts):
            return None
        known = stems(f"{facts.request} {facts.results_text}")
        if any(stem(term) in known or term in fold(facts.request) for term in terms(value)):
            return None
        return Doubt("the query has none of the request's words", own_words, several=True)


def search_is_untried(facts: Facts) -> bool:
    searches = {
        name
        for name, tool in facts.tools.items()
        if any(isinstance(k, Keywords) for k in tool.groundings.values())
    }
    return bool(searches) and not any(call.name in searches for call in facts.calls)
