"""What is known at one step of a run: the files, and what the user and the tools have said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from smalti.files.workspace import Workspace
from smalti.messages import Message, ToolCall
from smalti.tools.definition import Tool
from smalti.tools.grounding import Grounding
from smalti.tools.request_facts import RequestFacts, numbers_in, without_pasted_text

__all__ = ["Facts", "numbers_in", "without_pasted_text"]

_SAVED_TYPES = (".txt", ".md", ".csv", ".tsv", ".json", ".py")


@dataclass
class Facts(RequestFacts):
    """What is known at one step of a run: the conversation, the tools and the files."""

    workspace: Workspace
    tools: Mapping[str, Tool]
    messages: Sequence[Message] = ()
    """As the model reads them: old ones may have given way to a summary."""
    summarised_calls: Sequence[ToolCall] = ()
    """The calls for the present request that only the summary still tells of."""
    answer_schema: Mapping[str, Any] | None = None
    """The JSON Schema that the answer must meet, if there is one."""
    must_call: bool = False
    """Whether the reply has to be a call, since an answer would be refused."""
    deps: Sequence[object] = ()
    """The application's objects, for `Injected` parameters."""

    @cached_property
    def groundings(self) -> list[Grounding]:
        return [kind for tool in self.tools.values() for kind in tool.groundings.values()]

    @cached_property
    def groundings_used(self) -> list[Grounding]:
        """Those of the tools that have been called."""
        called = {call.name for call in self.calls}
        return [kind for name in called & self.tools.keys() for kind in self.tools[name].groundings.values()]

    @cached_property
    def unread_files(self) -> list[str]:
        return [path for path in self.named_files if not self.was_passed(path)]

    @cached_property
    def files_to_make(self) -> list[str]:
        """A missing file is one to make, not to find, where a tool can make it and its text is supplied."""
        return self._makeable if len(self.request.strip().splitlines()) > 1 else []

    @cached_property
    def unsaved_files(self) -> list[str]:
        """Those that the request may want written. A name such as Node.js or example.com is not one."""
        return [path for path in self._makeable if path.lower().endswith(_SAVED_TYPES)]

    @cached_property
    def _makeable(self) -> list[str]:
        unmade = [path for path in self.named_missing if not self.was_passed(path)]
        return [path for path in unmade if any(kind.can_make(path) for kind in self.groundings)]

    def was_passed(self, path: str) -> bool:
        """Whether some call has already been given a file of this name. A search for the name is not that."""
        name = PurePosixPath(path.replace("\\", "/")).name
        return any(
            isinstance(value, str) and value.endswith(name) and self._may_be_a_file(call.name, parameter)
            for call in self.calls
            for parameter, value in call.args.items()
        )

    def _may_be_a_file(self, tool_name: str, parameter: str) -> bool:
        grounding = self.tools[tool_name].groundings.get(parameter) if tool_name in self.tools else None
        return grounding is None or grounding.names_a_file
