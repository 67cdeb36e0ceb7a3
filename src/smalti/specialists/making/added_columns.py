"""Keeps a model's query from tripping over what Smalti adds: row numbers, and one table of alike files."""

from collections.abc import Sequence

import sqlglot
from sqlglot import exp

from smalti.errors import InvalidArgument
from smalti.tables.database import ORIGIN, STACK, Database
from smalti.tables.storing import ROW_NUMBER, quoted


def refuse_stacking_twice(sql: str) -> None:
    """Asked to merge files, a model reaches for UNION even when it sees only the merged table."""
    for union in sqlglot.parse_one(sql, dialect="duckdb").find_all(exp.Union):
        sides = [side.unnest() for side in (union.left, union.right)]
        are_its_rows = all(
            s.is_star and [t.name for t in s.find_all(exp.Table)][:1] == [STACK] for s in sides
        )
        if are_its_rows and not all(side.args.get("where") for side in sides):
            raise InvalidArgument(f"{STACK} already has the rows of every file. Select from it only once.")


def with_each_row_once(sql: str, database: Database) -> str:
    """Asked for distinct rows, a model also lists the columns that Smalti added, which tell repeats apart."""
    tree, is_changed = sqlglot.parse_one(sql, dialect="duckdb"), False
    for select in list(tree.find_all(exp.Select)):
        tables, distinct = _tables_of(select), select.args.get("distinct")
        is_plain = distinct and not (distinct.args.get("on") or select.args.get("group"))
        if not is_plain or len(tables) != 1 or tables[0] not in database.tables:
            continue
        added = _added_columns(tables)
        own = {column.name for column in database.tables[tables[0]].columns} - added
        named = {item.unalias().name.lower() for item in select.expressions}
        if named & added and (own <= named or select.is_star):
            alike, order = (", ".join(map(quoted, sorted(names))) for names in (own, added))
            is_first = f"row_number() OVER (PARTITION BY {alike} ORDER BY {order}) = 1"
            select.qualify(is_first, dialect="duckdb", copy=False)
            is_changed = True
    return tree.sql("duckdb") if is_changed else sql


def without_added_columns(sql: str, database: Database) -> str:
    """A star stands for the file's own columns. With the row's number, no two rows would ever be alike."""
    tree, is_changed = sqlglot.parse_one(sql, dialect="duckdb"), False
    for select in tree.find_all(exp.Select):
        tables = _tables_of(select)
        is_needed_outside = select.parent_select is not None and ROW_NUMBER in sql.lower()
        if tables and set(tables) <= database.tables.keys() and not is_needed_outside:
            for star in (item.find(exp.Star) for item in select.expressions if item.is_star):
                key = "except_" if "except_" in star.arg_types else "except"
                left_out = {column.name for column in star.args.get(key) or ()}
                left_out |= _added_columns(tables)
                star.set(key, [exp.column(name) for name in sorted(left_out)])
                is_changed = True
    return tree.sql("duckdb") if is_changed else sql


def _tables_of(select: exp.Select) -> list[str]:
    """Without those of its subqueries."""
    return [table.name.lower() for table in select.find_all(exp.Table) if table.parent_select is select]


def _added_columns(tables: Sequence[str]) -> set[str]:
    return {ROW_NUMBER, *([ORIGIN] if set(tables) == {STACK} else [])}
