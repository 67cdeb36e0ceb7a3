"""Why a query found no row. A small model gives part of a cell, or filters by a sample value."""

import sqlglot
from sqlglot import exp

from smalti.search.words import content_words
from smalti.tables.database import Database, Result
from smalti.tables.storing import literal, quoted

_MOST_TEXTS = 6
_MOST_COLUMNS = 60


def is_empty(result: Result) -> bool:
    return all(cell in (None, 0, "") for row in result.rows for cell in row)


def absent_text(result: Result, question: str, database: Database) -> str | None:
    """A text that the question gives and the query looks for, but that no cell holds."""
    texts = [text.strip("%") for text in dict.fromkeys(result.texts)][:_MOST_TEXTS]
    asked = [text for text in texts if any(map(str.isalpha, text)) and text.casefold() in question.casefold()]
    return next(
        (text for text in asked if not any(_holds(name, text, database) for name in result.tables)), None
    )


def with_parts_of_cells(sql: str) -> str:
    """`= 'Oban'` also finds "Oban, Scotland"."""
    tree = sqlglot.parse_one(sql, dialect="duckdb")
    for test in list(tree.find_all(exp.EQ)):
        text = test.right.name
        if test.right.is_string and isinstance(test.left, exp.Column) and any(map(str.isalpha, text)):
            # At the start of a word, so that '1st' does not find "21st".
            words = exp.func("concat", exp.Literal.string(" "), test.left.copy())
            pattern = f"% {text}%" if text.isascii() else f"%{text}%"
            test.replace(exp.ILike(this=words, expression=exp.Literal.string(pattern)))
    return tree.sql("duckdb")


def without_unasked_filters(sql: str, question: str) -> str:
    """Of several conditions, those on a text that shares no word with the question."""
    tree, asked = sqlglot.parse_one(sql, dialect="duckdb"), {*content_words(question)}
    for both in reversed(list(tree.find_all(exp.And))):
        for side, other in ((both.right, both.left), (both.left, both.right)):
            texts = " ".join(text.name for text in side.find_all(exp.Literal) if text.is_string)
            if any(map(str.isalpha, texts)) and not asked.intersection(content_words(texts)):
                both.replace(other)
                break
    return tree.sql("duckdb")


def _holds(table: str, text: str, database: Database) -> bool:
    columns = [column.name for column in database.tables[table].columns if column.type == "TEXT"]
    tests = [f"contains({quoted(name)}, {literal(text)})" for name in columns[:_MOST_COLUMNS]]
    return bool(
        tests and database.query(f"SELECT 1 FROM {quoted(table)} WHERE {' OR '.join(tests)} LIMIT 1").rows
    )
