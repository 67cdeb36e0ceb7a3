"""Each figure of an answer must come from the request or from a result."""

from smalti.checks.draft import Draft, Objection
from smalti.checks.numerals import numbers_known_from


async def figures_have_evidence(draft: Draft) -> Objection | None:
    facts = draft.facts
    if not draft.grounds or not (loose := [figure for figure, ground in draft.support.figures if not ground]):
        return None
    seen = numbers_known_from(f"{facts.results_text} {facts.user_text}") if facts.groundings_used else None
    invented = [f for f in loose if seen is not None and not f.is_small and not f.is_among(seen)]
    if invented:
        return Objection(
            f"No result holds {invented[0].written}. Take it from a result, or use a tool to work it out."
        )
    return Objection(f"Nothing shows that {loose[0].written} is what was asked for.", retry=False)
