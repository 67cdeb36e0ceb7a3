"""Kinds of parameter that hold free text."""

from smalti.tools.grounding.base import Grounding


class Arithmetic(Grounding):
    """An arithmetic expression. Its result counts as evidence if its figures do."""

    grammar = r"[0-9(.-] [0-9+*/%(). -]{0,198}"


class Code(Grounding):
    """A program in some language."""

    def __init__(self, language: str) -> None:
        self.language = language


class Keywords(Grounding):
    """Words to look for in the user's files."""


class Passage(Grounding):
    """Text to save."""


class Excerpt(Grounding):
    """Text that is copied from a file."""
