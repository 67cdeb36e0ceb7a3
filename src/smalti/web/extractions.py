"""Extractions that a page has started: their rows as they arrive, and the user's corrections."""

import json
import logging
import re
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import date, datetime, timezone
from pathlib import Path
from typing import Literal

import pydantic

from smalti.agent import Agent
from smalti.agent.deleting import delete_runs
from smalti.agent.journal.storage import run_cursors
from smalti.batch import Result, fault_of, open_ledger
from smalti.errors import SmaltiError, StorageError, UsageError
from smalti.extraction.finding import files_in
from smalti.extraction.running import extract_in, missing_results, rows_for
from smalti.messages import new_run_id
from smalti.specialists.extraction.fields import Cell, Extract, Field, checked_fields
from smalti.specialists.extraction.settling import DateOrder
from smalti.text.language import fold
from smalti.web.failures import Conflict, NotFound
from smalti.web.site import Choices, Site
from smalti.web.stored import Stored

log = logging.getLogger(__name__)

ID_PATTERN = "[0-9]{8}-[0-9]{6}-[0-9a-f]{10}"
Status = Literal["running", "stopping", "interrupted", "success", "error"]


class Correction(pydantic.BaseModel):
    file: str
    row: int = pydantic.Field(0, ge=0, description="Among the file's own rows.")
    field: str
    value: str | None = pydantic.Field(max_length=10_000)
    before: str | None = pydantic.Field(description="The value that was shown. If it differs by now, 409.")


class _Kept(Correction):
    written: str
    """What had been read. If the file changes and gives something else, the correction lapses."""


class Record(Stored):
    kind = "extraction"
    workspace: str
    started_at: datetime
    paths: list[str]
    fields: list[Field]
    choices: Choices
    total: int = 0
    corrections: list[_Kept] = pydantic.Field(default_factory=list)

    @property
    def progress_file(self) -> Path:
        return self.path.with_suffix(".jsonl")


class Extraction:
    def __init__(self, record: Record, site: Site) -> None:
        self.record, self._site = record, site
        self.error, self._is_going, self._is_stopping = "", False, False
        self._lock = threading.Lock()
        self._results: dict[str, Result] = {}
        self._extracts: dict[str, Extract] = {}
        self._order: DateOrder | None = None
        with suppress(FileNotFoundError):
            for line in record.progress_file.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # a line that a kill tore
                    self._add(Result(**json.loads(line)))

    @property
    def done(self) -> int:
        return sum(result.is_final for result in list(self._results.values()))

    @property
    def status(self) -> Status:
        if self._is_going:
            return "stopping" if self._is_stopping else "running"
        return "error" if self.error else "success" if 0 < self.record.total <= self.done else "interrupted"

    def go_on(self) -> None:
        """Reads the files that are new, changed or not yet done."""
        with self._lock:
            if self._is_going:
                raise Conflict("That extraction is still going.")
            self.error, self._is_going, self._is_stopping = "", True, False
        threading.Thread(target=self._work, daemon=True).start()

    def stop(self) -> None:
        self._is_stopping = True

    def extracts(self, names: list[str] | None = None) -> list[tuple[str, Extract]]:
        """With the dates settled, and the corrections made."""
        with self._lock:
            return self._corrected(self.names if names is None else names)

    @property
    def names(self) -> list[str]:
        return sorted(self._extracts.copy())

    def correct(self, correction: Correction) -> None:
        field = next((field for field in self.record.fields if field.name == correction.field), None)
        with self._lock:
            found = self._corrected([correction.file])
            if not (field and found and correction.row < max(len(found[0][1].rows), 1)):
                raise NotFound("There is no such cell.")
            cell = _cells_for(found[0][1], field, correction.row).get(field.name, Cell())
            if cell.value != correction.before:
                raise Conflict("That cell was changed meanwhile. Look at it again.")
            typed = correction.model_copy(update={"value": _typed(correction.value, field)})
            kept = _Kept(**dict(typed), written=cell.written)
            record = self.record.model_copy(update={"corrections": [*self.record.corrections, kept]})
            record.save()
            self.record = record

    def delete(self) -> None:
        if self._is_going:
            raise Conflict("That extraction is still going.")
        batches = tuple({result.run_id.rpartition("-")[0] for result in self._results.values()} - {""})
        delete_runs({run_id for run_id in run_cursors() if run_id.startswith(batches)})
        self.record.progress_file.unlink(missing_ok=True)
        self.record.path.unlink(missing_ok=True)

    def _corrected(self, names: list[str]) -> list[tuple[str, Extract]]:
        order = self._order = self._order or DateOrder(self._extracts.values())
        found = {name: order.applied_to(self._extracts[name]) for name in names if name in self._extracts}
        fields = {field.name: field for field in self.record.fields}
        for kept in (kept for kept in self.record.corrections if kept.file in found):
            cells = _cells_for(found[kept.file], fields[kept.field], kept.row)
            if (cell := cells.get(kept.field, Cell())).written == kept.written:
                cells[kept.field] = cell.model_copy(
                    update={"value": kept.value, "doubt": "", "corrected": True}
                )
        return list(found.items())

    def _work(self) -> None:
        try:
            self._read_missing()
        except Exception as error:
            self.error = str(error)
            if not isinstance(error, SmaltiError | OSError):
                log.exception("The extraction %s failed.", self.record.id)
        finally:
            self._is_going = False

    def _read_missing(self) -> None:
        workspace, record = self._site.workspace, self.record
        files = (
            (workspace.relative(file), file) for _, file in files_in([*map(workspace.resolve, record.paths)])
        )
        with open_ledger(rows_for(files, record.fields), record.progress_file, of_files=True) as ledger:
            with self._lock:
                self._results, self._extracts = {}, {}
                for result in ledger.results():
                    self._add(result)
                self.record.total = ledger.total
                self.record.save()
            chosen = self._site.agent_for(self._site.carried_over(record.choices.model_dump(), {}))
            agent = Agent(chosen.model, calling=chosen.calling, workspace=workspace, guidance=False)
            with closing(missing_results(ledger, agent)) as results:
                for result in results:
                    ledger.add(result)
                    with self._lock:
                        self._add(result)
                    self.error = self.error or fault_of(result) or ""
                    if self._is_stopping:
                        break

    def _add(self, result: Result) -> None:
        name, self._order = str(result.id), None
        self._results[name], self._extracts[name] = result, extract_in(result)


class Extractions:
    def __init__(self, site: Site) -> None:
        self._site, self._lock = site, threading.Lock()
        self._opened: dict[str, Extraction] = {}

    def start(self, paths: list[str], fields: list[Field], choices: Choices) -> Extraction:
        workspace = self._site.workspace
        if missing := [path for path in paths if not workspace.resolve(path).exists()]:
            raise NotFound(f"There is no file or folder named {missing[0]}.")
        record = Record(
            id=new_run_id(),
            workspace=str(workspace.root),
            started_at=datetime.now(timezone.utc),
            paths=paths,
            fields=checked_fields(fields),
            choices=choices,
        )
        record.save()
        (extraction := self.get(record.id)).go_on()
        return extraction

    def get(self, id: str) -> Extraction:
        with self._lock:
            if id not in self._opened:
                record = Record.load(id)
                if not record or record.workspace != str(self._site.workspace.root):
                    raise NotFound("This workspace has no extraction of that id.")
                self._opened[id] = Extraction(record, self._site)
            return self._opened[id]

    def records(self, after: str) -> Iterator[Record]:
        """The latest first."""
        for id in sorted((path.stem for path in Record.folder().glob("*.json")), reverse=True):
            with suppress(StorageError):
                record = Record.load(id) if not after or id < after else None
                if record and record.workspace == str(self._site.workspace.root):
                    yield record

    def delete(self, id: str) -> None:
        self.get(id).delete()
        self._opened.pop(id, None)


def _cells_for(extract: Extract, field: Field, row: int) -> dict[str, Cell]:
    """A file with no rows of its own is shown with an empty one, which may be filled in."""
    if not field.repeats:
        return extract.cells
    if not extract.rows:
        extract.rows.append({})
    return extract.rows[row] if row < len(extract.rows) else {}


def _typed(value: str | None, field: Field) -> str | None:
    if not (value := (value or "").strip()) or field.type == "text":
        return value or None
    if field.type == "date":
        try:
            return date.fromisoformat(value).isoformat()
        except ValueError:
            raise UsageError("Write a date as YYYY-MM-DD.") from None
    if not re.fullmatch(r"-?[0-9]{1,30}(\.[0-9]{1,30})?", value := fold(value)):
        raise UsageError("Write a number in plain digits, such as 1234.50.")
    return value
