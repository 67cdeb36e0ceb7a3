"""What stands under an answer: how far it can be trusted, and its sources."""

from collections.abc import Iterator

from smalti.agent import RunResult
from smalti.cli.terminal import Colour, one_line
from smalti.evidence import Assurance, Calculation, Call, Evidence, File, Query, Quote, Test
from smalti.language import language_of

_WIDTH = 400
_MOST_ITEMS = 8
_ROWS_SHOWN = 3
_MARKS: dict[Assurance, dict[str, str]] = {
    "checked": {"en": "✓ Checked against:", "zh": "✓ 已核对，依据："},
    "unchecked": {"en": "? Unchecked: this is the model's word.", "zh": "? 未核对：这是模型自己的说法。"},
    "not_found": {"en": "✗ Not found.", "zh": "✗ 没有找到。"},
    "not_done": {"en": "✗ Not done.", "zh": "✗ 没有完成。"},
}
_NEAREST = {"en": " The nearest was:", "zh": "最接近的是："}


def evidence_lines(result: RunResult) -> Iterator[tuple[str, Colour]]:
    language = language_of(result.request)
    nearest = _NEAREST[language] if result.assurance == "not_found" and result.evidence else ""
    yield _MARKS[result.assurance][language] + nearest, "green" if result.assurance == "checked" else "yellow"
    for item in result.evidence[:_MOST_ITEMS]:
        yield from ((f"  {one_line(line, _WIDTH)}", "dim") for line in _described(item))
    if more := result.evidence[_MOST_ITEMS:]:
        yield f"  … and {len(more)} more, which --json gives", "dim"


def _described(item: Evidence) -> list[str]:
    match item:
        case Quote():
            return [f"{item.place}: “{item.text}”"]
        case Query():
            rows = "; ".join(", ".join(map(str, row)) for row in item.rows[:_ROWS_SHOWN]) or "no row"
            more = "; …" if item.rows[_ROWS_SHOWN:] else ""
            return [f"{', '.join(item.paths)}: {item.sql}", f"= {rows}{more}", *item.notes]
        case Calculation():
            return [f"{item.expression} = {item.result}"]
        case File():
            return [f"{item.path}: {item.read_back}"]
        case Test():
            return [f"{item.command}: {'passed' if item.passed else 'failed'}"]
        case Call():
            return [f"the result of {item.name}"]
