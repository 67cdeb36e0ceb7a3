"""Tables as people save them, in text files and in spreadsheets."""

from smalti.files.tables.records import TABLE_SUFFIXES, Row
from smalti.files.tables.table import Table, open_table

__all__ = ["TABLE_SUFFIXES", "Row", "Table", "open_table"]
