"""A tool that an MCP server declares."""

import hashlib
import json
import logging
import re
from collections.abc import Awaitable, Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from smalti.errors import ToolError, UsageError
from smalti.messages import Media, to_json
from smalti.tools.definition import ToolOptions
from smalti.tools.outside_schema import OutsideSchema
from smalti.tools.schema_tool import SchemaTool

if TYPE_CHECKING:
    from mcp import types

log = logging.getLogger(__name__)

CALL_SECONDS = 300
_COMPARED = 200
_LONGEST_NAME = 64
"""OpenAI's API allows no more."""

Call = Callable[[str, dict[str, Any]], Awaitable["types.CallToolResult"]]


class RemoteTool(SchemaTool):
    def __init__(self, prefix: str, server_scope: str, described: "types.Tool", call: Call) -> None:
        async def function(**arguments: Any) -> dict[str, Any]:
            return _output(await call(described.name, arguments))

        # The server's hint may spare a warning from undo, but never an approval.
        read_only = bool(described.annotations and described.annotations.read_only_hint)
        options = ToolOptions(read_only=read_only, approval=True, view=_view, timeout=CALL_SECONDS)
        name = short_name(re.sub(r"\W", "_", f"{prefix}_{described.name}"))
        schema = _usable(name, OutsideSchema(described.input_schema))
        super().__init__(function, name, described.description or "", schema, options)
        self._server_scope = server_scope

    @property
    def approval_scope(self) -> str:
        return f"{self.name} of the {self._server_scope}"


def short_name(name: str) -> str:
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[: _LONGEST_NAME - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def _usable(name: str, schema: OutsideSchema) -> OutsideSchema:
    """Of a schema that is not valid, only the parameters' names. The server checks the call anyway."""
    try:
        schema.check()
    except UsageError as error:
        log.warning("The parameters of %s are offered by name alone. %s", name, error)
        names = schema.written.get("properties")
        return OutsideSchema({"properties": {key: {} for key in names} if isinstance(names, dict) else {}})
    return schema


def _output(result: "types.CallToolResult") -> dict[str, Any]:
    texts, media = [], {}
    for number, part in enumerate(result.content, 1):
        if part.type == "text":
            texts.append(part.text)
        elif part.type == "image" or part.type == "audio":
            media[f"media_{number}"] = Media(mime_type=part.mime_type, data=part.data)
        elif part.type == "resource":
            texts.append(getattr(part.resource, "text", None) or f"[{part.resource.uri}]")
        else:
            texts.append(f"[{part.name}: {part.uri}]")
    if result.is_error:
        raise ToolError("\n".join(texts) or "The tool failed, and did not say why.")
    return {"text": "\n".join(texts), "structured": result.structured_content, **media}


def _view(output: dict[str, Any], request: str) -> str:
    """Most servers repeat the structured result as text, but some only sum it up."""
    text, structured = output["text"], output["structured"]
    if structured is None:
        return str(text or "Done.")
    is_repeated = text and all(_is_in(value, text) for value in islice(_values_in(structured), _COMPARED))
    return str(text) if is_repeated else f"{text}\n{to_json(structured)}".lstrip()


def _values_in(data: Any) -> Iterator[Any]:
    if isinstance(data, dict | list):
        for member in data.values() if isinstance(data, dict) else data:
            yield from _values_in(member)
    elif data is not None:
        yield data


def _is_in(value: Any, text: str) -> bool:
    spellings = (str(value), to_json(value).strip('"'), json.dumps(value).strip('"'))
    return any(re.search(rf"(?<![\d.]){re.escape(spelling)}(?!\.?\d)", text) for spelling in spellings)
