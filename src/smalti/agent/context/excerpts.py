"""What is kept of a text that must be made shorter."""

from collections.abc import Sequence

from smalti.agent.context.tokens import start_of, tokens_in
from smalti.search.snippets import Matches

_CHARS_SEARCHED = 5_000_000
_MOST_PASSAGES = 5


def excerpt(text: str, sought: Sequence[str], tokens: int) -> str:
    """Its start, the passages that hold the sought terms, and its end, where totals and errors stand."""
    if tokens_in(text) <= tokens:
        return text
    end = start_of(text[::-1][: tokens * 4], tokens // 5)[::-1]
    start = start_of(text, tokens // 4)
    passages = matching_passages(text[len(start) : len(text) - len(end)], sought, tokens // 2)
    start = start_of(text, tokens - tokens_in("".join([end, *passages])))
    return " … ".join([start, *(passage for passage in passages if passage not in start), end])


def matching_passages(text: str, sought: Sequence[str], tokens: int) -> list[str]:
    matches = Matches(text[:_CHARS_SEARCHED], sought)
    found: list[str] = []
    for passage in matches.passages() if any(matches.counts.values()) else ():
        if not (kept := start_of(passage.text, tokens)) or len(found) == _MOST_PASSAGES:
            break
        found.append(kept)
        tokens -= tokens_in(kept)
    return found
