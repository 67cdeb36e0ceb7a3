"""The steps that make a spreadsheet, a sheet or a chart from a query."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from smalti.checks.sourcing import stands_in
from smalti.errors import InvalidArgument
from smalti.evidence import Answer, File
from smalti.files.writers.charts import KINDS, MOST_POINTS, Chart, Points, draw_chart, points_of
from smalti.files.writers.grids import Grid, Row, as_markdown, as_text, typed
from smalti.files.writers.reading_back import Rows, rows_in
from smalti.files.writers.spreadsheets import SPREADSHEET_SUFFIXES, write_spreadsheet
from smalti.files.writers.word import write_word
from smalti.files.writers.workbook_editing import WorkbookEditor
from smalti.specialists.making.planning import Step, is_named_in
from smalti.specialists.making.prompts import LIST_ROWS, NAME_A_CHART, NAME_A_SHEET
from smalti.specialists.making.selecting import Selection, selection_for
from smalti.specialists.making.work import Work
from smalti.system.concurrency import off_loop
from smalti.text.language import IN_LANGUAGE

_ROWS_KEPT = 40
_MOST_ROWS_IN_A_DOCUMENT = 2000
_SAVED = {
    "en": "Saved {path}, with {count:,} row(s): {header}.",
    "zh": "已保存 {path}，共 {count} 行：{header}。",
}
_ADDED = {
    "en": "Added the sheet “{name}” to {path}, with {count:,} row(s): {header}.",
    "zh": "已在 {path} 里添加工作表“{name}”，共 {count} 行：{header}。",
}
_NO_DATA = {
    "en": "Name the file that holds the data, or give the rows.",
    "zh": "请指明数据在哪个文件里，或直接写出各行。",
}
_DRAWN = {"en": "Saved {path}, a {kind} chart: {title}.", "zh": "已保存{kind} {path}：{title}。"}
_KINDS_IN_CHINESE = dict(zip(KINDS, ("柱状图", "折线图", "饼图", "散点图"), strict=True))


async def make_table(work: Work, step: Step) -> Answer:
    if not step.sources:
        return await _from_the_request(work, step)
    if step.target in step.sources and step.target.lower().endswith(".xlsx"):
        return await add_sheet(work, step)  # a new workbook in its place would lose all else that it holds
    async with selection_for(work, step, step.target) as selection:
        saved = await off_loop(
            partial(save_rows, work, step, Grid(chain([selection.header], selection.rows())))
        )
        return selection.told(saved.text, *saved.evidence)


async def _from_the_request(work: Work, step: Step) -> Answer:
    job = work.job
    lines = (await LIST_ROWS.ask(job.consult, job.question)).splitlines()
    rows = [[cell.strip() for cell in line.strip("| ").split("|")] for line in lines if line.strip("|-: ")]
    if not rows[1:] or not all(stands_in(cell, job.question) for row in rows[1:] for cell in row):
        raise InvalidArgument(job.in_users_language(_NO_DATA))
    return await off_loop(partial(save_rows, work, step, typed(rows)))


def save_rows(work: Work, step: Step, grid: Grid) -> Answer:
    path = work.path_of(step.target)
    rows = _Counted(grid.rows, kept := work.tables.setdefault(path, []))
    with work.staging.writing(path) as draft:
        if draft.suffix.lower() in SPREADSHEET_SUFFIXES:
            write_spreadsheet(draft, [Grid(rows, name=draft.stem)])
            rows.compare(rows_in(draft), path)
        else:
            _write_as_a_document(draft, rows)
    header = ", ".join(map(as_text, kept[0][:8])) + (", …" if kept[0][8:] else "")
    text = work.job.in_users_language(_SAVED).format(path=path, count=rows.count, header=header)
    return Answer(text=text, assurance="checked", evidence=[work.read_back(path)])


def _write_as_a_document(draft: Path, rows: Iterable[Row]) -> None:
    if len(first := list(islice(rows, _MOST_ROWS_IN_A_DOCUMENT + 1))) > _MOST_ROWS_IN_A_DOCUMENT:
        raise InvalidArgument(
            f"A document takes at most {_MOST_ROWS_IN_A_DOCUMENT:,} rows. Use a spreadsheet."
        )
    if draft.suffix.lower() == ".docx":
        write_word(draft, as_markdown(first))
    else:
        draft.write_text(f"{as_markdown(first)}\n", encoding="utf-8")


async def add_sheet(work: Work, step: Step) -> Answer:
    path = work.path_of(step.target)
    is_there = path in work.staging.changes or work.job.workspace.has_file(path)
    base = work.staging.file(path if is_there else next(iter(work.files_for(step))))
    if base.suffix.lower() != ".xlsx":
        return await make_table(work, step)
    wanted = await NAME_A_SHEET.ask(work.job.consult, work.job.question)

    def add(selection: Selection) -> Answer:
        rows = _Counted(chain([selection.header], selection.rows()), work.tables.setdefault(path, []))
        with work.staging.writing(path) as draft:
            name = (editor := WorkbookEditor(base)).add_sheet(Grid(rows, name=wanted))
            editor.save(draft)
            rows.compare(found := rows_in(draft, name), path)
        work.staging.describe(path, shown := f"the sheet {name}, with {found}")
        wording, header = work.job.in_users_language(_ADDED), ", ".join(found.header)
        text = wording.format(name=name, path=path, count=found.count, header=header)
        return selection.told(text, File(path=path, read_back=shown))

    async with selection_for(work, step, f"the sheet {wanted}") as selection:
        return await off_loop(partial(add, selection))


async def make_chart(work: Work, step: Step) -> Answer:
    job, path = work.job, work.path_of(step.target)
    reply = await NAME_A_CHART.ask(job.consult, job.question + job.in_users_language(IN_LANGUAGE))
    kind, *names = (part.strip() for part in reply.partition("\n")[0].split("|"))
    chart = Chart(kind.lower() if kind.lower() in KINDS else "bar", *(names[:3] or [Path(path).stem]))

    def rows_of(selection: Selection) -> list[Row]:
        return list(islice(selection.rows(), MOST_POINTS + 1))

    def points(selection: Selection) -> Points:
        return points_of(chart.kind, selection.header, rows_of(selection))

    def label(written: str, column: str) -> str:
        """It was written before the table was seen, so only the user's own words can be trusted."""
        return (
            written if written and is_named_in(job.question, written) else column.replace("_", " ") or written
        )

    def draw(selection: Selection) -> Answer:
        drawn = points(selection)
        x, y = label(chart.x_label, drawn.x_name), label(chart.y_label, drawn.y_name)
        with work.staging.writing(path) as draft:
            draw_chart(draft, replace(chart, x_label=x, y_label=y), drawn)
        work.tables[path] = [selection.header, *rows_of(selection)[: _ROWS_KEPT - 1]]
        kind = job.in_users_language({"en": chart.kind, "zh": _KINDS_IN_CHINESE[chart.kind]})
        text = job.in_users_language(_DRAWN).format(path=path, kind=kind, title=chart.title)
        return selection.told(text, work.read_back(path))

    by = "against" if chart.kind == "scatter" else "by"
    wanted = f"a {chart.kind} chart of {chart.y_label} {by} {chart.x_label}"
    async with selection_for(work, step, wanted, points) as selection:
        return await off_loop(partial(draw, selection))


class _Counted:
    """Notes what passes on its way into a file, to hold against what is read back."""

    def __init__(self, rows: Iterable[Row], kept: list[Row]) -> None:
        self._rows, self._kept, self.count = rows, kept, -1
        kept.clear()

    def __iter__(self) -> Iterator[Row]:
        for row in self._rows:
            self._kept += [row] if len(self._kept) < _ROWS_KEPT else []
            self.count += any(as_text(cell).strip() for cell in row)
            yield row

    def compare(self, found: Rows, path: str) -> None:
        header: Sequence[object] = self._kept[0]
        if (found.count, len(found.header)) != (self.count, len(header)):
            raise InvalidArgument(f"Read back, {path} has {found}, and should have {self.count:,} rows.")
