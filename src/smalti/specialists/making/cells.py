"""The step that sets cells or adds a column. The model's UPDATE is run as a SELECT of rows and new values."""

import re
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial

import sqlglot
from sqlglot import exp
from xlsxwriter.utility import xl_cell_to_rowcol

from smalti.errors import InvalidArgument
from smalti.evidence import Answer, File
from smalti.files.writers.grids import Cell, as_text
from smalti.files.writers.table_editing import TableEditor
from smalti.files.writers.workbook_editing import Place
from smalti.specialists.making.planning import Step
from smalti.specialists.making.prompts import PLANNED_UPDATE, SET_CELLS, UPDATE_OPENING
from smalti.specialists.making.selecting import described, tables_for, with_unit
from smalti.specialists.making.work import Work
from smalti.specialists.queries import on_one_line
from smalti.specialists.table_prompts import PLAN_FIRST, grammar_with
from smalti.system.concurrency import off_loop
from smalti.tables.database import Database, QueryFailed
from smalti.tables.sources import plain_name
from smalti.tables.storing import ROW_NUMBER, quoted
from smalti.text.language import fold

_ADDRESS = re.compile(r"[A-Za-z]{1,3}[1-9]\d{0,6}")
_CELLS_TOLD, _CELLS_SHOWN = 3, 30
_TRIES = 4
_SET = {"en": "Set {count:,} cell(s) in {path}. {cells}", "zh": "已在 {path} 里写入 {count} 格。{cells}"}
_ADDED = {"en": "Added the column {}.", "zh": "已添加一列：{}。"}
_LOST = {"en": "Values replace these formulas: {}.", "zh": "这些公式被数值取代：{}。"}
_STALE = {
    "en": "{} formula(s) show their old values until a spreadsheet program works them out.",
    "zh": "有 {} 个公式暂时显示旧值，用表格软件打开后会重算。",
}
_UNSURE = {"en": "I could not work out which cells to set. {}", "zh": "没能确定要改哪些格。{}"}


@dataclass
class _Change:
    table: str = ""
    columns: dict[str, dict[int, Cell]] = field(default_factory=dict)
    """By header, and by row of data."""
    addressed: dict[Place, Cell] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)
    earlier: list[str] = field(default_factory=list)
    """The columns that the statements before the present one have set."""

    def is_like(self, other: "_Change") -> bool:
        """A new column may have been given another name."""
        one, two = (
            [{n: as_text(c) for n, c in own.items()} for own in c.columns.values()] for c in (self, other)
        )
        return (self.table, self.addressed, one) == (other.table, other.addressed, two)


async def set_cells(work: Work, step: Step) -> Answer:
    (source, *others), path = work.files_for(step), work.path_of(step.target)
    if others:
        raise InvalidArgument("Cells are set in one file at a time. Name one.")
    async with tables_for(work, [source], stacked=False) as database:
        change = await _agreed_change(work, database)
        return await off_loop(partial(_save, work, database, change, path))


async def _agreed_change(work: Work, database: Database) -> _Change:
    job, opening = work.job, await described(work, database)
    changes: list[_Change] = []
    why_not, prompt = "", SET_CELLS
    for number in range(_TRIES):
        if number == 1:
            reply = await replace(prompt, grammar=PLANNED_UPDATE).ask(job.consult, opening + PLAN_FIRST)
        elif number:
            reply = await prompt.ask(job.consult, opening, temperature=0.7, seed=number - 1)
        else:
            reply = await prompt.ask(job.consult, opening)
        try:
            change = await off_loop(partial(_worked_out, reply, database, job.question))
        except InvalidArgument as error:
            why_not = str(error)
            if isinstance(error, QueryFailed):  # most often, over a name that the table lacks
                prompt = replace(SET_CELLS, grammar=grammar_with(database.names, UPDATE_OPENING))
            continue
        if agreed := next((earlier for earlier in changes if earlier.is_like(change)), None):
            return max(
                agreed, change, key=lambda own: sum(fold(h) in fold(job.question) for h in own.columns)
            )
        changes.append(change)
    raise InvalidArgument(job.in_users_language(_UNSURE).format(why_not).strip())


def _worked_out(reply: str, database: Database, request: str) -> _Change:
    change = _Change()
    for statement in re.findall(r"(?im)^\W*?(UPDATE\b.*)", reply):
        try:
            update = sqlglot.parse_one(on_one_line(statement), dialect="duckdb")
        except sqlglot.errors.SqlglotError:
            raise InvalidArgument("The change is not valid SQL.") from None
        table = update.this.name.lower()
        if table not in database.tables or change.table not in ("", table):
            raise InvalidArgument(f"Cells are set in one of these at a time: {', '.join(database.tables)}.")
        change.table, change.earlier = table, list(change.columns)
        for assignment in (item for item in update.expressions if isinstance(item, exp.EQ)):
            _add(change, assignment, update.args.get("where"), database, request)
    if not (any(change.columns.values()) or change.addressed):
        raise InvalidArgument("No cell would change.")
    return change


def _add(
    change: _Change, assignment: exp.EQ, where: exp.Where | None, database: Database, request: str
) -> None:
    name, value = assignment.left.name, assignment.right.sql("duckdb")
    own = (column for column in database.tables[change.table].columns if column.header)
    column = next((column for column in own if column.name == plain_name(name, "c")), None)
    used = {
        own.name.lower() for part in (assignment.right, where) if part for own in part.find_all(exp.Column)
    }
    if used & {plain_name(header, "c") for header in change.earlier}:
        raise InvalidArgument("One change builds on another. Ask for them one at a time.")
    if not (column or used) and _ADDRESS.fullmatch(name) and fold(name) in fold(request):
        ((cell, *_), *_) = database.all_rows(f"SELECT {value} FROM {quoted(change.table)} LIMIT 1")
        change.addressed[xl_cell_to_rowcol(name.upper())] = _tidy(cell)
        return
    is_typed = column and column.type != "TEXT" and assignment.right.is_string
    value = (
        f"CAST({value} AS {'DOUBLE' if 'INT' in column.type else column.type})"
        if column and is_typed
        else value
    )
    sql = f"SELECT {ROW_NUMBER}, {value} FROM {quoted(change.table)} {where.sql('duckdb') if where else ''}"
    if not (result := database.query(sql)).rows:
        raise InvalidArgument(f"No row has {where.this.sql('duckdb') if where else 'any value'}.")
    change.doubts += result.doubts
    spaced = name.replace("_", " ")
    header = column.header if column else name if name in request else spaced
    if column:  # a cell that keeps its value also keeps its formula
        own_value, text = quoted(column.name), "::TEXT COLLATE C" * (column.type == "TEXT")
        differs = f"({value}){text} IS DISTINCT FROM {own_value}{text}"
        sql = (
            sqlglot.parse_one(sql, dialect="duckdb", into=exp.Select)
            .where(differs, dialect="duckdb")
            .sql("duckdb")
        )
    cells = {int(row) - 1: with_unit(_tidy(cell), column) for row, cell in database.all_rows(sql)}
    change.columns.setdefault(header, {}).update(cells)


def _tidy(cell: Cell) -> Cell:
    return float(cell) if isinstance(cell, Decimal) else cell


def _save(work: Work, database: Database, change: _Change, path: str) -> Answer:
    source = database.sources[change.table]
    with work.staging.writing(path) as draft:
        editor = TableEditor(source.file, source.table)
        addressed = {
            place: editor.as_its_cell_has_it(place, cell) for place, cell in change.addressed.items()
        }
        editor.save(draft, cells := editor.places(change.columns) | addressed)
    lost = ", ".join(editor.lost_formulas[:_CELLS_TOLD]) + (
        ", …" if editor.lost_formulas[_CELLS_TOLD:] else ""
    )
    warnings = [
        work.job.in_users_language(wording).format(what)
        for wording, what in ((_LOST, lost), (_STALE, editor.stale_formulas))
        if what
    ]
    told = [editor.told(place, cell) for place, cell in list(cells.items())[:_CELLS_SHOWN]]
    work.staging.describe(path, "\n".join([f"{len(cells):,} cell(s)", *warnings, *told]))
    first = "; ".join(told[:_CELLS_TOLD]) + ("; …" if told[_CELLS_TOLD:] else "")
    text = work.job.in_users_language(_SET).format(count=len(cells), path=path, cells=first)
    if added := [header for header in change.columns if header not in source.table.columns]:
        text = f"{work.job.in_users_language(_ADDED).format(', '.join(added))} {text}"
    return Answer(
        text=" ".join([text, *warnings, *dict.fromkeys(change.doubts)]),
        assurance="unchecked" if change.doubts else "checked",
        evidence=[File(path=path, read_back=first)],
    )
