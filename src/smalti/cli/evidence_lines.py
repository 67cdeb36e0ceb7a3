"""What stands under an answer: how far it can be trusted, and its sources."""

from collections.abc import Iterator

from smalti.agent import RunResult
from smalti.cli.terminal import Colour, one_line
from smalti.evidence import MARKS, lines_about
from smalti.text.language import language_of

_WIDTH = 400
_MOST_ITEMS = 8
_NEAREST = {"en": " The nearest was:", "zh": "最接近的是："}


def evidence_lines(result: RunResult) -> Iterator[tuple[str, Colour]]:
    language = language_of(result.request)
    nearest = _NEAREST[language] if result.assurance == "not_found" and result.evidence else ""
    yield MARKS[result.assurance][language] + nearest, "green" if result.assurance == "checked" else "yellow"
    for item in result.evidence[:_MOST_ITEMS]:
        yield from ((f"  {one_line(line, _WIDTH)}", "dim") for line in lines_about(item))
    if more := result.evidence[_MOST_ITEMS:]:
        yield f"  … and {len(more)} more, which --json gives", "dim"
