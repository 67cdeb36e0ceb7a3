"""What the model is told of the tables: their columns, a few values, and the cells that are asked about."""

import re

from smalti.tables.database import Database
from smalti.tables.storing import ROW_NUMBER, Column, literal, quoted
from smalti.text.language import fold, is_unspaced, terms, today

_TIMES = ("DATE", "TIMESTAMP")
_SAMPLES = 3
_FEW_VALUES = 6
_CELL_CHARS = 40
_MOST_COLUMNS = 40
_MOST_COLUMNS_WITH_SAMPLES = 12
_ROWS_SAMPLED = 1000
_MOST_TERMS = 30
_CELLS_NAMED = 3
_ROWS_SEARCHED = 200_000


def describe(database: Database, question: str) -> str:
    has_dates = any(column.type in _TIMES for table in database.tables.values() for column in table.columns)
    tables = [_table(database, name, question) for name in database.tables if name not in database.stacked]
    return "\n".join([*tables, *([f"-- {today()}"] if has_dates else [])])


def _table(database: Database, name: str, question: str) -> str:
    table, asked = database.tables[name], fold(question)
    own = [column for column in table.columns if column.name != ROW_NUMBER]
    by_relevance = sorted(own, key=lambda column: -sum(term in asked for term in terms(column.header)))
    shown, sampled = by_relevance[:_MOST_COLUMNS], by_relevance[:_MOST_COLUMNS_WITH_SAMPLES]
    lines = [f"CREATE TABLE {name} ( -- {table.rows} rows"]
    lines += [] if database.stacked else [f"{ROW_NUMBER} INT, -- 1 is the top row"]
    for column in (column for column in own if column in shown):
        named = _cells_named(database, name, column, question) if column.type == "TEXT" else []
        values = _values(database, name, column, named) if named or column in sampled else ""
        kind = "INT" if column.type == "BIGINT" else column.type.partition("(")[0]
        lines.append(f"{column.name} {kind}," + (f" -- {values}" if values else ""))
    return "\n".join([*lines, ");"])


def _values(database: Database, table: str, column: Column, named: list[str]) -> str:
    name = quoted(column.name)
    if column.type in _TIMES:
        ((first, last),) = database.query(f"SELECT min({name}), max({name}) FROM {quoted(table)}").rows
        return f"{first} to {last}"
    found = database.query(
        f"SELECT {name} FROM {quoted(table)} WHERE {ROW_NUMBER} <= {_ROWS_SAMPLED} AND {name} IS NOT NULL "
        f"GROUP BY 1 ORDER BY min({ROW_NUMBER}) LIMIT {_FEW_VALUES + 1}"
    )
    values = [row[0] for row in found.rows]
    if column.type != "TEXT":
        numbers = [f"{value:.5g}" if isinstance(value, float) else str(value) for value in values[:2]]
        return ", ".join(numbers) + (f" ({column.unit})" if column.unit else "")
    texts = list(map(str, values))
    is_short_list = len(texts) <= _FEW_VALUES and sum(map(len, texts)) <= 2 * _CELL_CHARS
    most = len(texts) if is_short_list else _SAMPLES if sum(map(len, texts[:_SAMPLES])) <= _CELL_CHARS else 2
    cells = list(dict.fromkeys([*named, *texts]))[: max(most, len(named))]
    return ", ".join(
        literal(_shortened(cell, 2 * _CELL_CHARS if cell in named else _CELL_CHARS)) for cell in cells
    )


def _cells_named(database: Database, table: str, column: Column, question: str) -> list[str]:
    """Shown how a cell is spelt, the model need not guess."""
    sought = [term for term in terms(question) if len(term) > 1][:_MOST_TERMS]
    if not sought:
        return []
    patterns = (term if is_unspaced(term) else rf"\b{re.escape(term)}\b" for term in sought)
    shared = " + ".join(f"regexp_matches(plain, {literal(pattern)})::INT" for pattern in patterns)
    found = database.query(
        f"SELECT cell, {shared} AS shared FROM (SELECT DISTINCT {quoted(column.name)} AS cell, "
        f"strip_accents(lower(cell)) AS plain FROM {quoted(table)} WHERE {ROW_NUMBER} <= {_ROWS_SEARCHED}) "
        f"WHERE shared > 0 ORDER BY shared DESC, length(cell), cell LIMIT {_CELLS_NAMED}"
    )
    return [str(cell) for cell, shared in found.rows if 2 * int(shared or 0) >= min(len(terms(str(cell))), 4)]


def _shortened(cell: str, most: int) -> str:
    line = " ".join(cell.split())
    return line if len(line) <= most else f"{line[:most]}…"
