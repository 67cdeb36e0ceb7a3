"""What the user and the tools have said so far, and which files the request names."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from smalti.files.workspace import Workspace
from smalti.messages import (
    AssistantMessage,
    Message,
    ToolCall,
    ToolMessage,
    is_note,
    is_request,
    request_index,
)
from smalti.text.language import HAN, fold

_LISTED_FILES = 5000
_LONGEST_REQUEST = 1000
_SUFFIX = re.compile(r"(?<=\S)\.[A-Za-z][A-Za-z0-9]{0,7}(?![A-Za-z0-9_/]|\.[A-Za-z])")
_PATH_END = re.compile(r"[\w./\\:~-]*$")
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?")


def numbers_in(text: str) -> list[Decimal]:
    return [Decimal(digits.replace(",", "")) for digits in _NUMBER.findall(fold(text))]


def without_pasted_text(request: str) -> str:
    return request if len(request) <= _LONGEST_REQUEST else request.partition("\n\n")[0][:_LONGEST_REQUEST]


class RequestFacts:
    """The part of `Facts` that needs no knowledge of the tools. Each is worked out when first needed."""

    workspace: Workspace
    messages: Sequence[Message]
    summarised_calls: Sequence[ToolCall]
    deps: Sequence[object]

    @cached_property
    def user_text(self) -> str:
        return "\n\n".join(message.content for message in self.messages if is_request(message))

    @cached_property
    def request(self) -> str:
        """What the user last asked for."""
        return without_pasted_text(next((m.content for m in reversed(self.messages) if is_request(m)), ""))

    @cached_property
    def results_text(self) -> str:
        """What has come to light: the tools' results, summaries, and the answers to earlier requests."""
        return "\n".join(
            message.view if isinstance(message, ToolMessage) else message.content
            for number, message in enumerate(self.messages)
            if isinstance(message, ToolMessage)
            or is_note(message)
            or (isinstance(message, AssistantMessage) and number < self._request_index)
        )

    @cached_property
    def steps(self) -> list[list[ToolCall]]:
        """The calls of each reply to the present request that the model can still see."""
        turn = self.messages[self._request_index + 1 :]
        return [message.tool_calls for message in turn if isinstance(message, AssistantMessage)]

    @cached_property
    def calls(self) -> list[ToolCall]:
        """All that were made for the present request."""
        return [*self.summarised_calls, *(call for step in self.steps for call in step)]

    @cached_property
    def _request_index(self) -> int:
        return request_index(self.messages)

    @cached_property
    def numbers(self) -> set[Decimal]:
        text = f"{self.user_text}\n{self.results_text}"
        return {*numbers_in(text), *numbers_in(text.replace(",", " "))}  # 5,100 may be two cells of a row

    @cached_property
    def files(self) -> list[str]:
        return list(islice(self.workspace.walk(), _LISTED_FILES))

    @cached_property
    def folders(self) -> list[str]:
        return list(dict.fromkeys([".", *(str(PurePosixPath(path).parent) for path in self.files)]))

    @cached_property
    def named_files(self) -> list[str]:
        """The existing files that the request names."""
        return list(dict.fromkeys(path for path, exists in self._named_paths if exists))

    @cached_property
    def named_folders(self) -> list[str]:
        """Those that the request spells with a slash. A bare name, such as "notes", may be only a word."""
        wording = self.wording.replace("\\", "/")
        if "/" not in wording or self.named_missing:
            return []
        spellings = {folder: folder if "/" in folder else f"{folder}/" for folder in self.folders[1:]}
        found = [folder for folder, spelling in spellings.items() if spelling in wording]
        return [folder for folder in found if not any(o != folder and folder in o for o in found)]

    @cached_property
    def wording(self) -> str:
        """The request without the files that it names."""
        wording = self.request
        for path in self.named_files:
            wording = wording.replace(path, " ")
        return wording

    @cached_property
    def named_missing(self) -> list[str]:
        """What looks like a file's name in the request, but is none: a file to make, or a mistake."""
        return list(dict.fromkeys(path for path, exists in self._named_paths if not exists))

    @cached_property
    def _named_paths(self) -> list[tuple[str, bool]]:
        found = []
        for suffix in islice(_SUFFIX.finditer(self.request), 20):
            line = self.request[: suffix.end()].rpartition("\n")[2][-200:]
            token = re.sub(rf"^[{HAN}]+(?=[A-Za-z.]+[/\\])|^\w{{2,}}:(?!/)", "", _PATH_END.search(line)[0])  # type: ignore[index]
            if "://" not in token:
                existing = self._file_ending(line, has_folder="/" in token or "\\" in token)
                found.append((existing or token, existing is not None))
        return found

    def _file_ending(self, line: str, has_folder: bool) -> str | None:
        """The file whose path ends the line. Any start is tried: paths hold spaces, and Chinese has none."""
        starts = [i for i in range(len(line)) if i == 0 or not re.match(r"[A-Za-z0-9_./\\-]", line[i - 1])]
        for start in starts:
            if (not has_folder or re.search(r"[/\\]", line[start:])) and self.workspace.has_file(
                line[start:]
            ):
                return self.workspace.relative(self.workspace.resolve(line[start:]))
        endings = tuple(fold("/" + line[start:]) for start in starts if not has_folder or "/" in line[start:])
        elsewhere = [path for path in self.files if fold("/" + path).endswith(endings)]
        return elsewhere[0] if len(elsewhere) == 1 else None
