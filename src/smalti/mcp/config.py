"""The `mcpServers` JSON that MCP clients share."""

import json
import os
import re
from pathlib import Path

from pydantic import ConfigDict, Field, ValidationError, model_validator

from smalti.errors import SmaltiError, ToolError
from smalti.files.text import open_text
from smalti.messages import Record, to_json

WORKSPACE_FILE = ".mcp.json"


class Server(Record):
    """A program that speaks over stdio, or the URL of one that speaks streamable HTTP."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str
    command: str | None = None
    args: list[str] = Field(default_factory=list)
    env: dict[str, str] = Field(default_factory=dict)
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_one_way_in(self) -> "Server":
        if bool(self.command) == bool(self.url):
            raise ValueError("give either `command` or `url`")
        return self

    @property
    def scope(self) -> str:
        """All that the user trusts. Any change to it must be trusted anew."""
        return f"MCP server {to_json(self.model_dump(exclude_defaults=True))}"

    def expanded(self) -> "Server":
        """With `${NAME}` and `${NAME:-default}` taken from the environment."""

        def value(found: re.Match[str]) -> str:
            text = os.environ.get(found[1], found[2] and json.loads(f'"{found[2]}"'))
            if text is None:
                raise SmaltiError(f"The MCP server {self.name} needs the variable {found[1]}. Set it.")
            return json.dumps(text)[1:-1]

        return Server.model_validate_json(
            re.sub(r'\$\{(\w+)(?::-([^}"]*))?\}', value, self.model_dump_json())
        )


def read_servers(path: str | os.PathLike[str]) -> list[Server]:
    try:
        with open_text(Path(path)) as text:
            entries = json.load(text)["mcpServers"].items()
        return [_server(name, entry, path) for name, entry in entries if not entry.get("disabled")]
    except (OSError, ToolError) as error:
        raise SmaltiError(f"Cannot read {path}: {getattr(error, 'strerror', error)}") from error
    except (ValueError, RecursionError) as error:
        raise SmaltiError(f"{path} is not valid JSON: {error}.") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise SmaltiError(f'{path} must hold {{"mcpServers": {{"NAME": {{"command": ...}}}}}}.') from error


def _server(name: str, entry: dict[str, object], path: str | os.PathLike[str]) -> Server:
    if entry.get("type") == "sse":
        raise SmaltiError(f"The server {name} in {path} uses SSE. Give its streamable HTTP address instead.")
    try:
        return Server.model_validate({**entry, "name": name})
    except ValidationError as error:
        problem = error.errors()[0]
        where = "".join(f"{part}: " for part in problem["loc"])
        raise SmaltiError(f"The server {name} in {path} is not valid ({where}{problem['msg']}).") from None
