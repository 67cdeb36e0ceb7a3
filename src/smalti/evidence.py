"""How far an answer can be trusted, and what it rests on."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from smalti.messages import Record

Assurance = Literal["checked", "unchecked", "not_found", "not_done"]
MARKS: dict[Assurance, dict[str, str]] = {
    "checked": {"en": "✓ Checked against:", "zh": "✓ 已核对，依据："},
    "unchecked": {"en": "? Unchecked: this is the model's word.", "zh": "? 未核对：这是模型自己的说法。"},
    "not_found": {"en": "✗ Not found.", "zh": "✗ 没有找到。"},
    "not_done": {"en": "✗ Not done.", "zh": "✗ 没有完成。"},
}
_ROWS_SHOWN = 3


def weakest(marks: Iterable[Assurance]) -> Assurance:
    return max(marks, key=get_args(Assurance).index)


class Quote(Record):
    """Words from a file."""

    kind: Literal["quote"] = "quote"
    path: str
    text: str
    """As it stands in the file."""
    page: int | None = None
    line: int | None = None
    scanned: bool = Field(default=False, exclude_if=lambda scanned: not scanned)
    """True where the text was recognised in a picture, and so may be misread."""
    box: list[float] | None = Field(default=None, exclude_if=lambda box: box is None)
    """In a scan: left, top, right and bottom, as shares of the page's width and height."""

    @property
    def place(self) -> str:
        within = f", page {self.page}" if self.page else f", line {self.line}" if self.line else ""
        return f"{self.path}{within}{' (scanned)' * self.scanned}"


class Query(Record):
    """SQL that was run over tables, with its result."""

    kind: Literal["query"] = "query"
    paths: list[str]
    sql: str
    columns: list[str] = Field(default_factory=list)
    rows: list[list[Any]]
    """The first ones."""
    notes: list[str] = Field(default_factory=list)
    """What the loader left out or doubted."""


class Calculation(Record):
    """A sum that code worked out."""

    kind: Literal["calculation"] = "calculation"
    expression: str
    result: int | float | str


class File(Record):
    """A file that was made or changed, and then read back."""

    kind: Literal["file"] = "file"
    path: str
    read_back: str
    """What reading it showed."""


class Test(Record):
    """A test that was run."""

    kind: Literal["test"] = "test"
    command: str
    passed: bool


class Call(Record):
    """A tool's result that holds a value of the answer."""

    kind: Literal["call"] = "call"
    name: str
    id: str
    """Of the call whose result holds the value."""


Evidence = Annotated[Quote | Query | Calculation | File | Test | Call, Field(discriminator="kind")]


class Answer(Record):
    """What a specialist returns."""

    text: str
    assurance: Assurance = "unchecked"
    evidence: list[Evidence] = Field(default_factory=list)


def lines_about(item: Evidence) -> list[str]:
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
