"""What the shell offers at Tab, besides commands and flags."""


def model_names(incomplete: str) -> list[str]:
    """With no match, the shell offers files."""
    from smalti.agent.routing import AUTO
    from smalti.models.catalogue import CATALOGUE

    return [name for name in (*CATALOGUE, AUTO) if name.startswith(incomplete)]


def toolset_names(incomplete: str) -> list[str]:
    from smalti.skills import TOOLSETS

    before, comma, last = incomplete.rpartition(",")
    return [before + comma + name for name in TOOLSETS if name.startswith(last)]
