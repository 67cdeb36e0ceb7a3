"""From a folder of documents and scans to a table, with a row for each file."""

from smalti.extraction.typed import Extracted, extract

__all__ = ["Extracted", "extract"]
