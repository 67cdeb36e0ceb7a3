"""Has the model copy the values. One that stands nowhere is left out, and a doubtful one is marked."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from smalti.errors import ToolError
from smalti.files.documents import document_in
from smalti.search.passages import Passage, passages_in
from smalti.specialists.extraction import prompts
from smalti.specialists.extraction.fields import Cell, Extract, Field
from smalti.specialists.extraction.prompts import CONFIRM, COPY_ROWS, COPY_VALUES, NO_VALUE, label_of
from smalti.specialists.extraction.sources import Excerpt
from smalti.specialists.extraction.values import Value
from smalti.specialists.job import Job
from smalti.system.concurrency import off_loop

_WHOLE_BYTES = 3000
_BYTES_OF_ROWS = 1200
_MOST_PARTS_OF_ROWS = 200
_PASSAGES_FOR_A_FIELD = 3
_PLACES_CONFIRMED = 3
_LINES_OF_A_ROW = 2
_EVEN = 0.5


async def extract_from(job: Job, file: Path, path: str, fields: Sequence[Field]) -> Extract:
    """`job.paths` holds the file as its workspace knows it, and `path` is what to call it."""
    try:
        document, has_lines = await off_loop(partial(document_in, file))
    except (ToolError, OSError) as error:
        return Extract(error=f"{getattr(error, 'strerror', None) or error}")
    if not document.text.strip():
        return Extract(error=f"{file.name} is blank.")
    whole = Excerpt(file, path, list(passages_in(document, has_lines=has_lines)))
    single, repeating = ([field for field in fields if field.repeats == each] for each in (False, True))
    cells: dict[str, Cell] = {}
    if single and _size(whole.passages) <= _WHOLE_BYTES:
        cells = await _values(job, whole, single)
    else:
        for field in single:
            cells |= await _values(job, await _searched_for(job, whole, field), [field])
    rows, gaps = await _rows(job, whole, repeating) if repeating else ([], [])
    return Extract(cells=cells, rows=rows, error=" ".join(dict.fromkeys(gaps)))


async def _searched_for(job: Job, whole: Excerpt, field: Field) -> Excerpt:
    """The opening too, where a title, the parties and the date stand without a label."""
    findings = await job.search(f"{label_of(field)} {field.description}")
    best = {hit.found.passage.text for hit in findings.of_kind("prose", "rows")[:_PASSAGES_FOR_A_FIELD]}
    found = {passage.text: passage for passage in reversed(whole.passages[1:]) if passage.text in best}
    return replace(whole, passages=[whole.passages[0], *reversed(found.values())])


async def _values(job: Job, excerpt: Excerpt, fields: Sequence[Field]) -> dict[str, Cell]:
    turns, cells, left = (
        [prompts.to_copy(excerpt.text, fields)],
        {f.name: Cell() for f in fields},
        list(fields),
    )
    for _ in range(2):
        turns.append(
            await replace(COPY_VALUES, grammar=prompts.values_grammar(left)).ask(job.consult, *turns)
        )
        copied, misses = [(field, _copied(turns[-1], field)) for field in left], []
        for field, words in ((field, words) for field, words in copied if words):
            if places := excerpt.places_of(words, field):
                cells[field.name] = await _confirmed(job, excerpt, field, places)
            else:
                cells[field.name] = Cell(doubt=f"The model gave a {field.type} that is not in the document.")
                misses.append(field)
        if not (left := misses):
            break
        again = " | ".join(map(prompts.described, left))
        turns.append(f"Not in the document like that. Copy one value for each, or write {NO_VALUE}: {again}")
    return cells


def _copied(reply: str, field: Field) -> str:
    lines = (
        line.replace("**", "").lstrip("- ").replace("：", ":", 1).partition(":")
        for line in reply.splitlines()
    )
    words = next(
        (rest.strip() for label, _, rest in lines if label.strip().lower() == label_of(field).lower()), ""
    )
    return _unless_none(words)


def _unless_none(words: str) -> str:
    return "" if words.strip(" .").lower() == NO_VALUE else words.strip()


async def _confirmed(job: Job, excerpt: Excerpt, field: Field, places: Sequence[Value]) -> Cell:
    """The same figure may stand under several labels. The first that fits the field is its source."""
    contexts = {excerpt.around(place): place for place in reversed(places)}
    for lines, place in list(contexts.items())[:_PLACES_CONFIRMED]:
        asked = prompts.to_confirm(lines, field, excerpt.text[place.start : place.end])
        if await CONFIRM.chance_of_yes(job.consult, asked) >= _EVEN:
            return await off_loop(partial(excerpt.cell_at, place, field))
    cell = await off_loop(partial(excerpt.cell_at, places[0], field))
    return cell.model_copy(update={"doubt": f"At a second look, this may not be the {label_of(field)}."})


async def _rows(job: Job, whole: Excerpt, fields: Sequence[Field]) -> tuple[list[dict[str, Cell]], list[str]]:
    """Rows may stand anywhere, so the whole document is read, in parts. Also gives what was missed."""
    parts, prompt = list(_in_parts(whole.passages)), replace(COPY_ROWS, grammar=prompts.rows_grammar(fields))
    rows: list[dict[str, Cell]] = []
    gaps = (
        ["The document is too long, and its later rows were not read."] if parts[_MOST_PARTS_OF_ROWS:] else []
    )
    for excerpt in (replace(whole, passages=part) for part in parts[:_MOST_PARTS_OF_ROWS]):
        text = f"{excerpt.passages[0].header}\n{excerpt.text}"
        lines, taken = (await prompt.ask(job.consult, prompts.to_copy(text, fields))).splitlines(), set[int]()
        gaps += ["Some rows may be missing."] if len(lines) >= prompts.MOST_ROWS else []
        for copied in ([*map(_unless_none, line.split("|"))] for line in lines):
            if len(copied) == len(fields) and (
                row := await off_loop(partial(_row, excerpt, fields, copied, taken))
            ):
                rows.append(row)
    return rows, gaps


def _row(
    excerpt: Excerpt, fields: Sequence[Field], copied: Sequence[str], taken: set[int]
) -> dict[str, Cell]:
    """Its cells must stand together, on a line that no other row has `taken`. Empty where none does."""
    places = [
        excerpt.places_of(words, field) if words else [] for field, words in zip(fields, copied, strict=True)
    ]
    lines = [{excerpt.line_of(place) for place in own} for own in places]
    if not (all_lines := sorted({line for own in lines for line in own})):
        return {}
    most = max(sum(line in own for own in lines) for line in all_lines)
    free = [line for line in all_lines if sum(line in own for own in lines) == most and line not in taken]
    if not free:
        return {}
    taken.add(line := free[0])
    row = {}
    for field, words, own in zip(fields, copied, places, strict=True):
        nearest = min(own, key=lambda place: abs(excerpt.line_of(place) - line), default=None)
        distance = abs(excerpt.line_of(nearest) - line) if nearest else 0
        row[field.name] = excerpt.cell_at(nearest, field) if nearest else Cell()
        if words and (
            not nearest or distance > _LINES_OF_A_ROW or (distance and excerpt.line_of(nearest) in taken)
        ):
            row[field.name] = Cell(doubt=f"The model gave a {field.type} that is not in this row.")
    return row


def _in_parts(passages: Sequence[Passage]) -> Iterator[list[Passage]]:
    part: list[Passage] = []
    for passage in passages:
        if part and _size([*part, passage]) > _BYTES_OF_ROWS:
            yield part
            part = []
        part.append(passage)
    yield part


def _size(passages: Sequence[Passage]) -> int:
    return sum(len(passage.text.encode(errors="replace")) for passage in passages)
