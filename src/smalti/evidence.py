"""How far an answer can be trusted, and what it rests on."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from smalti.messages import Record

Assurance = Literal["checked", "unchecked", "not_found", "not_done"]


def weakest(marks: Iterable[Assurance]) -> Assurance:
    return max(marks, key=get_args(Assurance).index)


class Quote(Record):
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
    kind: Literal["query"] = "query"
    paths: list[str]
    sql: str
    columns: list[str] = Field(default_factory=list)
    rows: list[list[Any]]
    """The first ones."""
    notes: list[str] = Field(default_factory=list)
    """What the loader left out or doubted."""


class Calculation(Record):
    kind: Literal["calculation"] = "calculation"
    expression: str
    result: int | float | str


class File(Record):
    kind: Literal["file"] = "file"
    path: str
    read_back: str
    """What reading it showed."""


class Test(Record):
    kind: Literal["test"] = "test"
    command: str
    passed: bool


class Call(Record):
    kind: Literal["call"] = "call"
    name: str
    id: str
    """Of the call whose result holds the value."""


Evidence = Annotated[Quote | Query | Calculation | File | Test | Call, Field(discriminator="kind")]


class Answer(Record):
    text: str
    assurance: Assurance = "unchecked"
    evidence: list[Evidence] = Field(default_factory=list)
