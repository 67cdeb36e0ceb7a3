"""The files in which MCP clients name their servers. Each client has its own spelling of the same entries."""

import json
import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, ConfigDict, Field, ValidationError, model_validator

from smalti import settings
from smalti.errors import SmaltiError, ToolError
from smalti.files.text import open_text
from smalti.messages import Record, to_json

log = logging.getLogger(__name__)

WORKSPACE_FILE = ".mcp.json"
EDITORS_FILES = (".vscode/mcp.json", ".cursor/mcp.json")
_LISTS = ("mcpServers", "servers", "mcp_servers", "context_servers")
_VARIABLE = re.compile(r'\$\{(?:env:)?(\w+|/)(?::-([^}"]*))?\}')
_DEEPEST = 100


class Server(Record):
    """A program that speaks over stdio, or the URL of one that speaks streamable HTTP."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str
    command: str | None = None
    args: list[str] = Field(default_factory=list)
    env: dict[str, str] = Field(default_factory=dict)
    cwd: str | None = None
    url: str | None = Field(default=None, validation_alias=AliasChoices("url", "httpUrl", "serverUrl"))
    headers: dict[str, str] = Field(
        default_factory=dict, validation_alias=AliasChoices("headers", "http_headers")
    )

    @model_validator(mode="after")
    def _has_one_way_in(self) -> "Server":
        if bool(self.command) == bool(self.url):
            raise ValueError("give either `command` or `url`")
        return self

    @property
    def scope(self) -> str:
        """All that the user trusts. Any change to it must be trusted anew."""
        return f"MCP server {to_json(self.model_dump(exclude_defaults=True))}"

    def expanded(self, workspace: str | os.PathLike[str] = ".") -> "Server":
        """With `${NAME}`, `${env:NAME}` and `${NAME:-default}` from the environment, and the editors' own."""
        root, written = Path(workspace).absolute(), self.model_dump_json()
        of_editors = {"workspaceFolder": str(root), "workspaceFolderBasename": root.name, "/": os.sep}
        known = {**os.environ, **of_editors, "userHome": str(Path.home()), "pathSeparator": os.sep}
        if "${input:" in written:
            raise SmaltiError(
                f"The MCP server {self.name} has VS Code ask for a value. Write ${{env:NAME}} there."
            )

        def value(found: re.Match[str]) -> str:
            if found[2] is not None and not known.get(found[1]):
                return found[2]
            if found[1] not in known:
                raise SmaltiError(f"The MCP server {self.name} needs the variable {found[1]}. Set it.")
            return json.dumps(known[found[1]])[1:-1]

        return Server.model_validate_json(_VARIABLE.sub(value, written))


def read_servers(path: str | os.PathLike[str]) -> list[Server]:
    """The MCP servers that a config file names.

    An entry that cannot be used is left out with a warning, unless none can.
    """
    servers, faults = [], []
    for name, entry in _entries(path).items():
        try:
            if not isinstance(entry, dict) or not (entry.get("disabled") or entry.get("enabled") is False):
                servers.append(_server(name, entry, path))
        except SmaltiError as fault:
            faults.append(fault)
    leave_out(faults, has_others=bool(servers))
    return servers


def leave_out(faults: list[SmaltiError], has_others: bool) -> None:
    if faults and not has_others:
        raise faults[0]
    for fault in faults:
        log.warning("%s It is left out.", fault)


def _entries(path: str | os.PathLike[str]) -> Mapping[str, Any]:
    import pyjson5  # editors allow comments, and a comma at the end

    is_toml = Path(path).suffix.lower() == ".toml"
    try:
        with open_text(Path(path)) as text:
            whole = settings.parse_toml(text.read()) if is_toml else pyjson5.decode(text.read(), _DEEPEST)
    except (OSError, ToolError) as error:
        raise SmaltiError(f"Cannot read {path}: {getattr(error, 'strerror', error)}") from error
    except (ValueError, pyjson5.Json5Exception) as error:
        cause = getattr(error, "message", error)  # its text would quote the file, with any keys in it
        raise SmaltiError(f"{path} is not valid {'TOML' if is_toml else 'JSON'}: {cause}.") from None
    sections = [whole, whole.get("mcp")] if isinstance(whole, dict) else []  # VS Code's settings nest it
    for listed in (section.get(name) for section in sections if isinstance(section, dict) for name in _LISTS):
        if isinstance(listed, dict):
            return listed
    raise SmaltiError(f'{path} must hold {{"mcpServers": {{"NAME": {{"command": ...}}}}}}.')


def _server(name: str, entry: Any, path: str | os.PathLike[str]) -> Server:
    if not isinstance(entry, dict):
        raise SmaltiError(f'The server {name} in {path} must hold {{"command": ...}} or {{"url": ...}}.')
    if entry.get("type") == "sse":
        raise SmaltiError(f"The server {name} in {path} uses SSE. Give its streamable HTTP address instead.")
    try:
        return Server.model_validate({**entry, "name": name})
    except ValidationError as error:
        problem = error.errors()[0]
        where = "".join(f"{part}: " for part in problem["loc"])
        raise SmaltiError(f"The server {name} in {path} is not valid ({where}{problem['msg']}).") from None
