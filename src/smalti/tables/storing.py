"""Keeps a table's cleaned rows as a Parquet file, so that only the first query pays for reading them."""

import contextlib
import csv
import hashlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import duckdb
from pydantic import ValidationError

from smalti import settings
from smalti.errors import InvalidArgument
from smalti.files.state import file_state
from smalti.files.tables import Table
from smalti.files.tables.header import distinct_names
from smalti.messages import Record
from smalti.tables.cleaning import Cleaner, cleaner_for
from smalti.tables.sources import Source, plain_name

ROW_NUMBER = "row_id"
MEMORY_LIMIT = "300MB"
_VERSION = 3
_MOST_KEPT = 100
_LONGEST_ROW_BYTES = 8_000_000


class Column(Record):
    name: str
    header: str
    """As the file spells it."""
    type: str
    unit: str = ""
    doubt: str = ""
    """Why a figure that is computed from it may be wrong."""


class Stored(Record):
    file: Path
    rows: int
    columns: list[Column]
    notes: list[str]
    """What the loader left out or assumed."""
    doubt: str = ""
    """Why any figure from this table may be wrong."""


def connect() -> duckdb.DuckDBPyConnection:
    """With no extension to fetch, no file to spill to, and no Python variable to read as a table."""
    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "memory_limit": MEMORY_LIMIT,
        "temp_directory": "",
        "threads": min(os.cpu_count() or 1, 4),
    }
    db = duckdb.connect(config=config)
    db.execute("SET enable_progress_bar = false")
    return db


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def unreserved(name: str) -> str:
    return f"{name}_1" if name in _keywords() else name


def store(source: Source) -> Stored:
    folder = settings.home() / "tables"
    which = _digest(f"{source.file}\0{source.part}")
    record = folder / f"{which}-{_digest(f'{_VERSION} {file_state(source.file)}')}.json"
    with contextlib.suppress(OSError, ValidationError):
        stored = Stored.model_validate_json(record.read_bytes())
        for kept in (record, stored.file):
            os.utime(kept)
        return stored
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        draft = _write(source, Path(scratch))
        stored = draft.model_copy(update={"file": record.with_suffix(".parquet")})
        draft.file.replace(stored.file)
        Path(scratch, "record").write_text(stored.model_dump_json(), encoding="utf-8")
        Path(scratch, "record").replace(record)
    _forget_old(record, which)
    return stored


def _write(source: Source, scratch: Path) -> Stored:
    table, text, target = source.table, scratch / "rows.csv", scratch / "rows.parquet"
    cleaners = {column: cleaner_for(table, column) for column in table.columns}
    notes, rows = list(table.warnings), 0
    with text.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for batch in table.batches(notes):
            count = len(batch)
            cells: list[Sequence[object]] = [range(rows + 1, rows + count + 1)]
            for column, cleaner in cleaners.items():
                cells += [
                    batch.cells[column],
                    cleaner.clean(batch.cells[column]) if cleaner else [""] * count,
                ]
            writer.writerows(zip(*cells, strict=True))
            rows += count
    made = [(0, Column(name=ROW_NUMBER, header="", type="BIGINT")), *_columns(table, cleaners)]
    names = distinct_names(unreserved(column.name) for _, column in made)
    columns = [column.model_copy(update={"name": n}) for (_, column), n in zip(made, names, strict=True)]
    fields = ", ".join(f"'f{n}': 'VARCHAR'" for n in range(2 * len(cleaners) + 1))
    casts = (
        f"{_typed(f'f{n}', c.type)} AS {quoted(c.name)}" for (n, _), c in zip(made, columns, strict=True)
    )
    reading = (
        f"read_csv({literal(text)}, columns = {{{fields}}}, auto_detect = false, header = false, "
        f"""delim = ',', quote = '"', escape = '"', new_line = '\\n', """
        f"max_line_size = {_LONGEST_ROW_BYTES}, buffer_size = {2 * _LONGEST_ROW_BYTES})"
    )
    try:
        with connect() as db:
            db.execute("SET threads = 1")  # so that the rows' order costs no memory
            db.execute(
                f"COPY (SELECT {', '.join(casts)} FROM {reading}) TO {literal(target)} (ROW_GROUP_SIZE 30000)"
            )
    except duckdb.Error as error:
        raise InvalidArgument(f"{source.file.name} cannot be loaded: {str(error).splitlines()[0]}") from error
    doubt = next((note for note in notes if note in table.doubts), "")
    return Stored(file=target, rows=rows, columns=columns, notes=notes, doubt=doubt)


def _typed(field: str, sql_type: str) -> str:
    """A no-break space looks like any other, so no query would ever spell one."""
    return f"replace({field}, chr(160), ' ')" if sql_type == "TEXT" else f"CAST({field} AS {sql_type})"


def _columns(table: Table, cleaners: dict[str, Cleaner | None]) -> Iterator[tuple[int, Column]]:
    """Each with its field in the text. A column that is read only in part is kept both ways."""
    for place, (header, cleaner) in enumerate(cleaners.items()):
        name, as_typed, as_read = plain_name(header, "c"), 2 * place + 1, 2 * place + 2
        doubt = table.types.doubts.get(header, "")
        if cleaner is None:
            yield as_typed, Column(name=name, header=header, type="TEXT", doubt=doubt)
            continue
        if cleaner.unread:
            doubt = (
                f"In {header}, {cleaner.unread} cell(s) could not be read as a {cleaner.what}, "
                f"such as {cleaner.first_unread[:40]!r}."
            )
        own, other = (name, f"{name}_text") if cleaner.reads_most else (f"{name}_{cleaner.what}", name)
        yield as_read, Column(name=own, header=header, type=cleaner.sql_type, unit=cleaner.unit, doubt=doubt)
        if cleaner.unread:
            yield as_typed, Column(name=other, header=header, type="TEXT")


def _forget_old(latest: Path, which: str) -> None:
    """Earlier copies of the same table, and the tables that were used longest ago."""
    with contextlib.suppress(OSError):
        records = sorted(latest.parent.glob("*.json"), key=lambda path: -path.stat().st_mtime)
        for place, record in enumerate(records):
            if record != latest and (place >= _MOST_KEPT or record.name.startswith(which)):
                record.unlink()
                record.with_suffix(".parquet").unlink()


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


@cache
def _keywords() -> frozenset[str]:
    with connect() as db:
        kinds = "('reserved', 'type_function')"
        sql = f"SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN {kinds}"
        return frozenset(word for (word,) in db.execute(sql).fetchall())
