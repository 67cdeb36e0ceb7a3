"""A file of requests, each answered in a run of its own."""

from smalti.batch.answering import Result, Row, answer, fault_of
from smalti.batch.ledger import Ledger, open_ledger
from smalti.batch.rows import read_rows

__all__ = ["Ledger", "Result", "Row", "answer", "fault_of", "open_ledger", "read_rows"]
