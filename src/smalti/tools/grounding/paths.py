"""Parameters that name a file or a folder."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import PurePosixPath

from smalti.decoding import open_bytes_as_text
from smalti.errors import ToolError, UnsupportedFormat
from smalti.files.documents import is_document, read_document
from smalti.files.tables import TABLE_SUFFIXES
from smalti.language import fold, is_unspaced, mentions
from smalti.tools.facts import Facts
from smalti.tools.grounding.base import MOST_CHOICES, Arguments, Doubt, Grounding
from smalti.tools.grounding.keywords import best_hit, search_is_untried

_SMALL_DOCUMENT_BYTES = 200_000


def _stem_of(path: str) -> str:
    return fold(PurePosixPath(path.replace("\\", "/")).stem)


def heading_of(path: str, facts: Facts) -> str:
    """The start of a file, which says what it is about where its name does not."""
    try:
        if is_document(real := facts.workspace.file(path)):
            return read_document(real).text[:200] if real.stat().st_size < _SMALL_DOCUMENT_BYTES else ""
        with real.open("rb") as file:
            return open_bytes_as_text(file.read(2000), path).read(200)
    except (OSError, ToolError):
        return ""


class _OfTypes(Grounding):
    names_a_file = True

    def __init__(self, *suffixes: str) -> None:
        self.suffixes = tuple(f".{suffix.lstrip('.').lower()}" for suffix in suffixes)

    def takes(self, path: str) -> bool:
        return not self.suffixes or path.lower().endswith(self.suffixes)


class ExistingFile(_OfTypes):
    """A file in the workspace, of one of these types if any are given. The function gets its full path."""

    def __init__(self, *suffixes: str, if_named: Sequence[str] = (), or_folder: bool = False) -> None:
        """`if_named` are types that the tool reads when the model names one, but is never steered to."""
        super().__init__(*suffixes)
        self._if_named = tuple(if_named)
        self._or_folder = or_folder

    def admit(self, value: str, args: Arguments, facts: Facts) -> str:
        if self._is_folder(value, facts):
            return str(facts.workspace.resolve(value))
        try:
            path = facts.workspace.file(value)
        except FileNotFoundError as error:
            # Offering other files in place of one that the user named would invite a wrong answer.
            others = [] if value in facts.user_text or not facts.messages else self._files(facts)
            similar = self._namesakes(value, facts) or get_close_matches(value, others, 10, cutoff=0)
            advice = f"These exist: {', '.join(similar)}" if similar else "Say that it was not found."
            raise FileNotFoundError(
                f"{error} {advice}" if similar or facts.messages else str(error)
            ) from None
        if not self.takes(path.name) and path.suffix.lower() not in self._if_named:
            raise UnsupportedFormat(
                f"{value} is not of a type that this tool reads: {', '.join(self.suffixes)}."
            )
        return str(path)

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        if value is None or (self._is_folder(value, facts) and not facts.unread_files):
            return None
        if facts.workspace.has_file(value):
            if facts.was_passed(value) and value.lower().endswith(self._if_named):
                return None
            return Doubt(f"another tool reads {value}") if self._belongs_elsewhere(value, facts) else None
        if _stem_of(value) in map(_stem_of, facts.files_to_make) and not facts.named_files:
            return Doubt(f"{value} has yet to be made")
        if any(missing.endswith(value) for missing in facts.named_missing):
            # The user's own mistake, which they should hear of.
            return None if self.takes(value) else Doubt(f"this tool does not read {value}")
        meant = [*facts.named_files, *self._namesakes(value, facts)]
        meant += [path for path in facts.named_missing if not facts.was_passed(path)]
        meant = meant or [
            path
            for path in self._files(facts)
            if path in facts.results_text
            or mentions(f"{facts.request} {_stem_of(value)}", _stem_of(path))
            or mentions(_stem_of(path), _stem_of(value))
        ]
        if not meant and self.suffixes:
            files = self._files(facts)[:MOST_CHOICES]
            meant = [path for path in files if mentions(heading_of(path, facts), _stem_of(value))]
        choices = [path for path in dict.fromkeys(meant) if self.takes(path)][:MOST_CHOICES]
        return Doubt(f"there is no file {value}", choices) if meant or search_is_untried(facts) else None

    def waits(self, facts: Facts) -> bool:
        return bool(facts.unread_files) and not any(map(self.takes, facts.unread_files))

    def owed(self, facts: Facts) -> list[str]:
        # A bare name that matches no file may be "Node.js". One with a folder is surely a path.
        named = [
            *facts.named_files,
            *(path for path in facts.named_missing if re.fullmatch(r"[^.]+/.+", path)),
        ]
        unread = [path for path in named if not facts.was_passed(path) and path not in facts.files_to_make]
        folders = facts.named_folders if self._or_folder and not facts.calls else []
        files = [path for path in unread if not self._belongs_elsewhere(path, facts)]
        return files or folders or self._best_hit(facts)

    def _best_hit(self, facts: Facts) -> list[str]:
        """A search shows a row or two of a table, and a small model takes those for the whole."""
        path = best_hit(facts)
        is_table = self.takes(path) and self.suffixes and path.lower().endswith(TABLE_SUFFIXES)
        return [path] if is_table and path in facts.files and not facts.was_passed(path) else []

    def _belongs_elsewhere(self, path: str, facts: Facts) -> bool:
        """A reader of any file gives the first look to a tool that is made for this type."""
        if self.suffixes:
            return not self.takes(path)
        return not facts.was_passed(path) and any(
            isinstance(kind, ExistingFile) and kind.suffixes and kind.takes(path) and tool.options.read_only
            for tool in facts.tools.values()
            for kind in tool.groundings.values()
        )

    def _is_folder(self, value: str, facts: Facts) -> bool:
        try:
            return self._or_folder and facts.workspace.resolve(value).is_dir()
        except (OSError, ValueError):
            return False

    def _files(self, facts: Facts) -> list[str]:
        return [path for path in facts.files if self.takes(path)]

    def _namesakes(self, value: str, facts: Facts) -> list[str]:
        return [path for path in self._files(facts) if _stem_of(path) == _stem_of(value)][:MOST_CHOICES]


class Folder(Grounding):
    """A folder in the workspace. The function gets its full path."""

    def admit(self, value: str, args: Arguments, facts: Facts) -> str:
        try:
            return str(facts.workspace.folder(value))
        except FileNotFoundError as error:
            raise FileNotFoundError(f"{error} These exist: {', '.join(facts.folders[:10])}") from None

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        if value in (None, ".") or fold(str(value).strip("./")) in fold(facts.user_text + facts.results_text):
            return None
        named = [folder for folder in facts.folders if mentions(facts.request, folder)]
        return Doubt(f"nothing points to the folder {value}", [".", *named[:MOST_CHOICES]])


class NewFile(_OfTypes):
    """A file to write, of one of these types if any are given. The function gets its name as written."""

    def can_make(self, path: str) -> bool:
        return self.takes(path)

    def doubt(self, value: str | None, args: Arguments, facts: Facts) -> Doubt | None:
        if value and value in facts.user_text:
            return None
        wanted = [path for path in facts.named_missing if self.takes(path) and not facts.was_passed(path)]
        # Chinese has no spaces, so the name may begin after any character of the sentence that it ends.
        choices = [
            path[i:] for path in wanted for i in range(path.rindex(".")) if i == 0 or is_unspaced(path[i - 1])
        ]
        return Doubt("the request names the file to write", choices) if choices else None
