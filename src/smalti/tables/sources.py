"""Every table that a file holds, and the plain names by which SQL knows it and its columns."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from smalti.errors import InvalidArgument
from smalti.files.documents import open_contents
from smalti.files.state import kept_while_unchanged
from smalti.files.tables import TABLE_SUFFIXES, Table, open_table
from smalti.files.tables.in_documents import tables_in

_MOST_TABLES = 50
_BY_LAYOUT = "A table in a PDF is recognised only by its layout, so rows may be missing."
_SIGNS = str.maketrans({"#": " no ", "%": " pct "})


@dataclass(frozen=True)
class Source:
    file: Path
    part: str
    """The sheet's name or the table's number, where the file has several."""
    table: Table

    @property
    def name(self) -> str:
        return plain_name(f"{self.file.stem} {self.part}", "t")


def is_table_file(path: str) -> bool:
    return path.lower().endswith(TABLE_SUFFIXES)


@kept_while_unchanged
def sources_in(file: Path) -> list[Source]:
    if not is_table_file(file.name):
        with open_contents(file) as contents:
            found = list(tables_in(contents.read()))[:_MOST_TABLES]
        parts = {
            str(n): Table(file, records=t.records) for n, t in enumerate(found, 1) if _lists_records(t.rows)
        }
        for table in parts.values() if file.suffix.lower() == ".pdf" else ():
            table.assumed.append(_BY_LAYOUT)
            table.doubts.add(_BY_LAYOUT)
    else:
        first = open_table(file, None)
        parts = {first.sheet or "": first}
        for sheet in first.sheets[:_MOST_TABLES]:
            try:
                parts[sheet] = parts.get(sheet) or open_table(file, sheet)
            except InvalidArgument:
                continue  # an empty sheet
    return [Source(file, part if len(parts) > 1 else "", table) for part, table in parts.items()]


def plain_name(name: str, in_front_of_digits: str) -> str:
    """A name that needs no quotes, which a small model forgets. Keywords are left to the caller."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.translate(_SIGNS)))
    plain = "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", bare).lower()))[:60]
    return plain if plain[:1].isalpha() else f"{in_front_of_digits}_{plain}".rstrip("_")


def _lists_records(rows: list[list[str]]) -> bool:
    """Not a statement with years across its top, which is read better as a passage than queried."""
    is_named = all(name and not re.search(r"\d\d", name) for name in rows[0]) if rows else False
    return is_named and len(rows[0]) > 1 and len(rows) > 2
