"""From files to a table, whose cells can be checked and corrected."""

from datetime import datetime
from functools import partial
from itertools import islice
from typing import Annotated, Literal

import pydantic
from fastapi import APIRouter, Depends, Path

from smalti.extraction.saving import write_table
from smalti.specialists.extraction.fields import Cell, Field
from smalti.specialists.extraction.sheets import doubts_in, rows_of
from smalti.web.extractions import ID_PATTERN, Correction, Extraction, Status
from smalti.web.limits import Limit
from smalti.web.locations import BINARY, Download
from smalti.web.service import Served
from smalti.web.site import Choices

router = APIRouter(prefix="/extractions", tags=["extractions"])
Id = Annotated[str, Path(pattern=f"^{ID_PATTERN}$")]


def _extraction(id: Id, service: Served) -> Extraction:
    return service.extractions.get(id)


Chosen = Annotated[Extraction, Depends(_extraction)]


class NewExtraction(pydantic.BaseModel):
    paths: list[str] = pydantic.Field(min_length=1, max_length=10_000, description="Files and folders.")
    fields: list[Field]
    choices: Choices = Choices()


class ExtractionSummary(pydantic.BaseModel):
    id: str = pydantic.Field(description="Give it as `after` for those that follow.")
    started_at: datetime
    paths: list[str]
    fields: list[Field]
    total: int


class ShownExtraction(ExtractionSummary):
    status: Status
    done: int
    error: str


class ShownRow(pydantic.BaseModel):
    cells: dict[str, Cell]
    doubts: dict[str, str]


class FileRows(pydantic.BaseModel):
    file: str = pydantic.Field(description="Give it as `after` for those that follow.")
    rows: list[ShownRow]
    error: str


@router.post("", status_code=202)
def start_extraction(new: NewExtraction, service: Served) -> ShownExtraction:
    choices = service.site.settled(new.choices.model_dump(exclude_unset=True))
    return get_extraction(service.extractions.start(new.paths, new.fields, choices))


@router.get("")
def list_extractions(service: Served, after: str = "", limit: Limit = 50) -> list[ExtractionSummary]:
    return [ExtractionSummary(**dict(record)) for record in islice(service.extractions.records(after), limit)]


@router.get("/{id}")
def get_extraction(extraction: Chosen) -> ShownExtraction:
    status = extraction.status  # first, so that a client that sees the end also sees all the rows
    return ShownExtraction(
        **dict(extraction.record), status=status, done=extraction.done, error=extraction.error
    )


@router.get("/{id}/rows")
def list_rows(extraction: Chosen, after: str = "", limit: Limit = 100) -> list[FileRows]:
    """Of the files that have been read so far, in the order of their names."""
    return _rows_of(extraction, [name for name in extraction.names if name > after][:limit])


@router.put("/{id}/cell")
def correct_cell(extraction: Chosen, correction: Correction) -> FileRows:
    extraction.correct(correction)
    return _rows_of(extraction, [correction.file])[0]


@router.get("/{id}/table", response_class=Download, responses={200: BINARY})
def download_table(extraction: Chosen, format: Literal["xlsx", "csv", "jsonl"] = "xlsx") -> Download:
    extracts, record = extraction.extracts(), extraction.record
    write = partial(write_table, lambda: extracts, record.fields, sheet_name="Table")
    return Download.made_by(write, f"extraction-{record.id[:15]}", f".{format}")


@router.post("/{id}/stop", status_code=204)
def stop_extraction(extraction: Chosen) -> None:
    """Once the file in hand is done."""
    extraction.stop()


@router.post("/{id}/resume", status_code=204)
def resume_extraction(extraction: Chosen) -> None:
    """Reads the files that are new, changed or not yet done."""
    extraction.go_on()


@router.delete("/{id}", status_code=204)
def delete_extraction(id: Id, service: Served) -> None:
    """With its corrections and its runs."""
    service.extractions.delete(id)


def _rows_of(extraction: Extraction, names: list[str]) -> list[FileRows]:
    return [
        FileRows(
            file=name,
            rows=[
                ShownRow(cells=row, doubts=doubts_in(row, found))
                for row in rows_of(found, extraction.record.fields)
            ],
            error=found.error,
        )
        for name, found in extraction.extracts(names)
    ]
