"""Parameters that name a file or a folder."""

from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import PurePosixPath

from smalti.errors import UnsupportedFormat
from smalti.text.language import fold
from smalti.tools.grounding.base import MOST_CHOICES, Arguments, Doubt, Grounding
from smalti.tools.request_facts import RequestFacts


def _stem_of(path: str) -> str:
    return fold(PurePosixPath(path.replace("\\", "/")).stem)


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

    def admit(self, value: str, args: Arguments, facts: RequestFacts) -> str:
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

    def doubt(self, value: str | None, args: Arguments, facts: RequestFacts) -> Doubt | None:
        if value is None or self._is_folder(value, facts) or facts.workspace.has_file(value):
            return None
        if value in facts.named_missing:
            return None  # the user's own mistake, which they should hear of
        meant = dict.fromkeys([*facts.named_files, *self._namesakes(value, facts)])
        choices = [path for path in meant if self.takes(path)][:MOST_CHOICES]
        return Doubt(f"there is no file {value}", choices) if choices else None

    def _is_folder(self, value: str, facts: RequestFacts) -> bool:
        try:
            return self._or_folder and facts.workspace.resolve(value).is_dir()
        except (OSError, ValueError):
            return False

    def _files(self, facts: RequestFacts) -> list[str]:
        return [path for path in facts.files if self.takes(path)]

    def _namesakes(self, value: str, facts: RequestFacts) -> list[str]:
        return [path for path in self._files(facts) if _stem_of(path) == _stem_of(value)][:MOST_CHOICES]


class Folder(Grounding):
    """A folder in the workspace. The function gets its full path."""

    def admit(self, value: str, args: Arguments, facts: RequestFacts) -> str:
        try:
            return str(facts.workspace.folder(value))
        except FileNotFoundError as error:
            raise FileNotFoundError(f"{error} These exist: {', '.join(facts.folders[:10])}") from None

    def doubt(self, value: str | None, args: Arguments, facts: RequestFacts) -> Doubt | None:
        try:
            facts.workspace.folder(value or ".")
        except FileNotFoundError:
            if str(value) not in facts.user_text:
                return Doubt(f"there is no folder {value}", facts.folders[:MOST_CHOICES])
        except (OSError, ValueError):
            pass  # the call will fail, and say why
        return None


class NewFile(_OfTypes):
    """A file to write, of one of these types if any are given. The function gets its name as written."""

    def can_make(self, path: str) -> bool:
        return self.takes(path)
