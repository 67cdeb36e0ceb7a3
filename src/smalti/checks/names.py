"""Each name of an answer must come from the request or from a result."""

from smalti.checks.draft import Draft, Objection


async def names_have_evidence(draft: Draft) -> Objection | None:
    """A name cannot be told from any other new word for certain, so this marks and never rejects."""
    loose = (
        next((name for name, ground in draft.support.names if not ground), None) if draft.grounds else None
    )
    return Objection(f"No result holds {loose}.", retry=False) if loose else None
