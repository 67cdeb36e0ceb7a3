"""What is to be taken from each document, and what came of it."""

import datetime
from collections.abc import Sequence
from decimal import Decimal
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import pydantic

from smalti.errors import UsageError
from smalti.evidence import Quote
from smalti.messages import Record
from smalti.text.language import fold

FieldType = Literal["text", "number", "date"]
OWN_COLUMNS = ("file", "evidence", "doubts", "error")
MOST_FIELDS = 40
_LONGEST_NAME, _LONGEST_DESCRIPTION = 60, 300
_PYTHON_TYPES: dict[Any, FieldType] = {
    str: "text",
    datetime.date: "date",
    **dict.fromkeys((int, float, Decimal), "number"),
}


class Field(Record):
    name: str
    type: FieldType = "text"
    description: str = ""
    repeats: bool = False
    """True for a column of the document's own rows, such as an invoice's lines."""

    @classmethod
    def read(cls, written: str, *, repeats: bool = False) -> "Field":
        """From `NAME[:TYPE[:DESCRIPTION]]`."""
        name, kind, description = (*map(str.strip, written.replace("：", ":").split(":", 2)), "", "")[:3]
        if (kind := kind.lower() or "text") not in get_args(FieldType):
            raise UsageError(f"{kind!r} is no type. Write NAME:TYPE:DESCRIPTION, with text, number or date.")
        return cls.model_validate(
            {"name": name, "type": kind, "description": description, "repeats": repeats}
        )


class Cell(Record):
    written: str = ""
    """As it stands in the document. Empty where nothing was found."""
    value: str | None = None
    """A number in plain digits, or a date as YYYY-MM-DD."""
    if_month_first: str | None = None
    """The other reading of a date such as 03/04/2025."""
    quote: Quote | None = None
    doubt: str = ""
    corrected: bool = False
    """True where the value is the user's own."""


class Extract(Record):
    cells: dict[str, Cell] = pydantic.Field(default_factory=dict)
    rows: list[dict[str, Cell]] = pydantic.Field(default_factory=list)
    """Of the fields that repeat."""
    error: str = ""
    """Why the file could not be read, or not all of it."""

    @property
    def all_cells(self) -> list[Cell]:
        return [cell for row in (self.cells, *self.rows) for cell in row.values()]


def checked_fields(fields: Sequence[Field]) -> list[Field]:
    if not 0 < len(fields) <= MOST_FIELDS:
        raise UsageError(f"Name between 1 and {MOST_FIELDS} fields, such as --field total:number.")
    taken = {*OWN_COLUMNS}
    for field in fields:
        if not (0 < len(field.name) <= _LONGEST_NAME and field.name.isprintable()) or "|" in field.name:
            raise UsageError(f"A field's name is one line of up to {_LONGEST_NAME} characters, with no |.")
        if len(field.description) > _LONGEST_DESCRIPTION:
            raise UsageError(f"The description of {field.name} is over {_LONGEST_DESCRIPTION} characters.")
        if fold(field.name) in taken:
            raise UsageError(f"There is already a column named {field.name}. Give that field another name.")
        taken.add(fold(field.name))
    return list(fields)


def fields_of(model: type[pydantic.BaseModel], *, repeats: bool = False) -> list[Field]:
    """One of its fields may be a list of another model, whose fields then repeat."""
    fields: list[Field] = []
    for name, info in model.model_fields.items():
        row_model, kind = row_model_in(info.annotation), _bare(info.annotation)
        if row_model and not repeats and not any(field.repeats for field in fields):
            fields += fields_of(row_model, repeats=True)
        elif kind in _PYTHON_TYPES:
            fields.append(
                Field(
                    name=name, type=_PYTHON_TYPES[kind], description=info.description or "", repeats=repeats
                )
            )
        else:
            raise UsageError(
                f"{model.__name__}.{name} must be a str, int, float, Decimal or date. One field may be "
                "a list of another such model."
            )
    return fields


def row_model_in(annotation: Any) -> type[pydantic.BaseModel] | None:
    kind = _bare(annotation)
    item = next(iter(get_args(kind)), None) if get_origin(kind) is list else None
    return item if isinstance(item, type) and issubclass(item, pydantic.BaseModel) else None


def _bare(annotation: Any) -> Any:
    """Without `| None` and constraints."""
    choices = [choice for choice in get_args(annotation) if choice is not NoneType]
    is_optional = get_origin(annotation) in (Union, UnionType) and len(choices) == 1
    return _bare(choices[0]) if is_optional or get_origin(annotation) is Annotated else annotation
