"""Why a query found no row. A small model gives part of a cell, or filters by a sample value."""

import re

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
    for text in asked:
        if not any(
            _holds(table, "contains(lower({}), lower({}))", text, database) for table in result.tables
        ):
            return text
    return None


def with_parts_of_cells(result: Result, database: Database, *, at_the_start: bool) -> str:
    """`= 'Oban'` also finds "Oban, Scotland", unless some cell is just that. 'A1' never finds "A10"."""
    tree = sqlglot.parse_one(result.sql, dialect="duckdb")
    for test in list(tree.find_all(exp.EQ)):
        text = test.right.name
        if not (test.right.is_string and isinstance(test.left, exp.Column) and any(map(str.isalpha, text))):
            continue
        if not any(_holds(table, "{} = {}", text, database) for table in result.tables):
            start = "^" if at_the_start else "(^|[^a-z0-9])" * text[0].isascii()
            pattern = f"(?i){start}{re.escape(text)}{'($|[^a-z0-9])' * text[-1].isascii()}"
            test.replace(exp.RegexpLike(this=test.left.copy(), expression=exp.Literal.string(pattern)))
    return tree.sql("duckdb")


def is_constant(sql: str) -> bool:
    """Such as `SELECT 99 FROM sales`, where the table has no say."""
    try:
        tree = sqlglot.parse_one(sql, dialect="duckdb")
    except sqlglot.errors.SqlglotError:
        return False
    return not tree.find(exp.Column, exp.Star, exp.Func)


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


def _holds(table: str, test: str, text: str, database: Database) -> bool:
    columns = [column.name for column in database.tables[table].columns if column.type == "TEXT"]
    tests = [test.format(quoted(name), literal(text)) for name in columns[:_MOST_COLUMNS]]
    return bool(
        tests and database.query(f"SELECT 1 FROM {quoted(table)} WHERE {' OR '.join(tests)} LIMIT 1").rows
    )
