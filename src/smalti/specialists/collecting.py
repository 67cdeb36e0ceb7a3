"""Takes the same values out of every document, for a sheet or for a question about them all."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from smalti.errors import InvalidArgument
from smalti.evidence import Answer, Evidence
from smalti.files.writers.grids import Grid, Row
from smalti.files.writers.spreadsheets import write_spreadsheet
from smalti.specialists.extraction.fields import Extract, Field
from smalti.specialists.extraction.prompts import NAME_COLUMNS
from smalti.specialists.extraction.reading import extract_from
from smalti.specialists.extraction.settling import DateOrder
from smalti.specialists.extraction.sheets import doubts_in, noted, typed_value
from smalti.specialists.job import Job
from smalti.specialists.tables import answer_from_database
from smalti.system.concurrency import off_loop
from smalti.system.progress import reporting
from smalti.tables.database import Database
from smalti.tables.sources import sources_in
from smalti.text.language import IN_LANGUAGE

MOST_COLLECTED = 500
_NAMED = 5
_FILE_COLUMN = {"en": "File", "zh": "文件"}
_TOO_MANY = {
    "en": "One request may go through at most {} documents. `smalti extract` takes any number.",
    "zh": "一次请求最多处理 {} 份文档。`smalti extract` 没有这个限制。",
}
_EMPTY = {"en": "Nothing was found for: {}.", "zh": "以下没找到：{}。"}
_DOUBTED = {"en": "Check: {}.", "zh": "请核对：{}。"}
_COVERED = {"en": "({} files were read.)", "zh": "（共读了 {} 个文件。）"}


@dataclass(frozen=True)
class Collected:
    job: Job
    fields: Sequence[Field]
    extracts: dict[str, Extract]

    @property
    def quotes(self) -> list[Evidence]:
        return [cell.quote for extract in self.extracts.values() for cell in extract.all_cells if cell.quote]

    @property
    def rows(self) -> list[Row]:
        """The header, and each file in which something was found."""
        rows: list[Row] = [[self.job.in_users_language(_FILE_COLUMN), *(field.name for field in self.fields)]]
        for path, extract in self.extracts.items():
            if any(cell.quote for cell in extract.all_cells):
                cells, doubts = extract.cells, doubts_in(extract.cells, extract)
                own = (
                    noted(cells[f.name], typed_value(cells[f.name], f), doubts.get(f.name, ""))
                    for f in self.fields
                )
                rows.append([path, *own])
        return rows

    @property
    def warnings(self) -> list[str]:
        empty, doubted = [], []
        for path, extract in self.extracts.items():
            if not any(cell.quote for cell in extract.all_cells):
                empty.append(path)
                continue
            empty += [f"{name} ({path})" for name, cell in extract.cells.items() if not cell.quote]
            doubted += [
                f"{name} ({path})" for name, cell in extract.cells.items() if cell.quote and cell.doubt
            ]
        return [
            self.job.in_users_language(wording).format(
                ", ".join(names[:_NAMED]) + ", …" * bool(names[_NAMED:])
            )
            for wording, names in ((_EMPTY, empty), (_DOUBTED, doubted))
            if names
        ]


async def collect(job: Job, files: dict[str, Path]) -> Collected:
    """The model names the columns, from the request."""
    if len(files) > MOST_COLLECTED:
        raise InvalidArgument(job.in_users_language(_TOO_MANY).format(MOST_COLLECTED))
    named = await NAME_COLUMNS.ask(job.consult, job.question + job.in_users_language(IN_LANGUAGE))
    fields = list(
        {
            field.name: field for field in map(_field, named.partition("\n")[0].split("|")) if field.name
        }.values()
    )
    extracts = {
        path: await extract_from(replace(job, paths=[path]), files[path], path, fields)
        for path in reporting(list(files), "Reading the documents")
    }
    order = DateOrder(extracts.values())
    return Collected(job, fields, {path: order.applied_to(extract) for path, extract in extracts.items()})


def _field(written: str) -> Field:
    name, _, kind = (part.strip() for part in written.partition(":"))
    return Field.read(f"{name}:{kind}") if kind in ("number", "date") else Field(name=name)


async def answer_from_each(job: Job, paths: Sequence[str]) -> Answer:
    """The values become a table, which is then asked like any other."""
    collected = await collect(job, {path: job.workspace.file(path) for path in paths})
    if not collected.quotes:
        return job.not_found([], [extract.error for extract in collected.extracts.values() if extract.error])
    with tempfile.TemporaryDirectory() as folder:
        write_spreadsheet(table := Path(folder, "documents.xlsx"), [Grid(collected.rows)])
        with closing(await off_loop(partial(Database, sources_in(table)))) as database:
            answer = await answer_from_database(job, database, [], paths)
    is_doubted = answer.assurance == "checked" and collected.warnings
    return Answer(
        text=" ".join([answer.text, job.in_users_language(_COVERED).format(len(paths)), *collected.warnings]),
        assurance="unchecked" if is_doubted else answer.assurance,
        evidence=[*answer.evidence, *collected.quotes],
    )
