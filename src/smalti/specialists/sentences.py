"""A query's result as a sentence. The model words it, and code makes sure that the values survive."""

from collections.abc import Sequence

from smalti.checks.numerals import figures_in, numbers_known_from
from smalti.checks.restating import misstated
from smalti.checks.support import clauses_of, names_not_in
from smalti.search.words import content_words
from smalti.specialists.job import Job
from smalti.specialists.sums import rounded
from smalti.specialists.table_prompts import PUT_IN_WORDS
from smalti.tables.database import Cell, Result
from smalti.text.language import IN_LANGUAGE, fold

_MOST_CELLS_WORDED = 6
_MOST_ROWS_LISTED = 30
_PLAINLY = {"en": "The answer is {}.", "zh": "答案是 {}。"}
_LISTED = {"en": "There are {} results:", "zh": "共有 {} 条结果："}
_LISTED_IN_PART = {"en": "There are {} results. These are the first:", "zh": "共有 {} 条结果，前几条是："}


async def in_words(job: Job, result: Result) -> str:
    names = [name.replace("count_star()", "count") for name in result.columns]
    rows = [[_written(cell) for cell in row] for row in result.rows]
    labelled = ["; ".join(f"{name} = {cell}" for name, cell in zip(names, row, strict=True)) for row in rows]
    plain = labelled if len(names) > 1 else [row[0] for row in rows]
    if len(rows) * len(names) > _MOST_CELLS_WORDED and len(rows) > 1:
        opening = job.in_users_language(_LISTED_IN_PART if rows[_MOST_ROWS_LISTED:] else _LISTED)
        count = f"{len(rows):,}{'+' if result.has_more else ''}"
        return "\n".join([opening.format(count), *(f"- {line}" for line in plain[:_MOST_ROWS_LISTED])])
    shown = f"Question: {job.question}\nResult: {' | '.join(labelled)}"
    sentence = await PUT_IN_WORDS.ask(job.consult, shown + job.in_users_language(IN_LANGUAGE))
    if _keeps_to(sentence, shown, result):
        return sentence
    return job.in_users_language(_PLAINLY).format(", ".join(dict.fromkeys(plain)))


def _written(cell: Cell) -> str:
    return "-" if cell is None else " ".join(rounded(cell).split())


def _keeps_to(sentence: str, shown: str, result: Result) -> bool:
    """It has no figure or name of its own, and has a value of each row, beside that row's label."""
    known = numbers_known_from(f"{shown} {len(result.rows)}")
    return (
        all(figure.is_among(known) for figure in figures_in(sentence))
        and not (names_not_in(shown, sentence) or misstated(sentence, shown))
        and (len(result.rows) == 1 or _keeps_rows_apart(sentence, result.rows))
        and all(any(_gives(sentence, cell) for cell in row) for row in result.rows)
        and all(_gives(sentence, cell) for row in result.rows for cell in row if isinstance(cell, float))
    )


def _keeps_rows_apart(sentence: str, rows: Sequence[Sequence[Cell]]) -> bool:
    """It gives as much of each row as of any other, and all of that in one clause."""
    given = [[cell for cell in row if _gives(sentence, cell)] for row in rows]
    return len({*map(len, given)}) == 1 and all(
        any(all(_gives(clause, cell) for cell in cells) for clause in clauses_of(sentence)) for cells in given
    )


def _gives(sentence: str, cell: Cell) -> bool:
    written = _written(cell)
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        has_sign = cell >= 0 or "-" in sentence or "−" in sentence
        return has_sign and all(
            figure.is_among(numbers_known_from(sentence)) for figure in figures_in(written)
        )
    words = content_words(written)
    return fold(written) in fold(sentence) or 2 * len({*words} & {*content_words(sentence)}) > len(words)
