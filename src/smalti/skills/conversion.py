"""The format converter: lines of text to a Markdown list or a JSON file."""

import os
import re
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

from pydantic import Field

from smalti.errors import InvalidArgument, UnsupportedFormat
from smalti.files.changes import Entry
from smalti.files.locks import locked
from smalti.files.loose_json import as_json, plain_lines
from smalti.skills import examples
from smalti.skills.reading import file_reader
from smalti.tools import ExistingFile, NewFile, Passage, Workspace, tool

_SUFFIXES = {"markdown": ".md", "json": ".json"}
Format = Annotated[str, Field(json_schema_extra={"enum": list(_SUFFIXES)})]
FileName = Annotated[str | None, NewFile(*_SUFFIXES.values())]


def _view(output: dict[str, Any], request: str) -> str:
    cut = f", but only the first {output['num_chars']} characters" if output.get("truncated") else ""
    return f"Saved as {Path(output['generated_file_path']).name}{cut}"


@tool(undoable=True, view=_view, examples=examples.CONVERTER)
def format_converter(
    text: Annotated[str, Passage()],
    target_format: Format,
    output_filename: FileName = None,
    *,
    workspace: Workspace,
) -> dict[str, Any]:
    """Save text as a new file: lines as a Markdown list, or "key: value" lines as JSON.

    Args:
        text: The text to convert
        target_format: The format to write
        output_filename: The new file's name
    """
    target = target_format.strip().lower()
    target = "markdown" if target == "md" else target
    if target not in _SUFFIXES:
        raise UnsupportedFormat(
            f"Cannot convert to {target_format!r}. The formats are: {', '.join(_SUFFIXES)}."
        )
    text = text.removeprefix("\ufeff")
    lines = plain_lines(text)
    if not lines:
        raise InvalidArgument("The text is empty, so there is nothing to convert.")
    formatted = "\n".join(f"- {line}" for line in lines) if target == "markdown" else as_json(text)
    file = _write_new(workspace, _stem(output_filename), _SUFFIXES[target], formatted)
    return {"formatted_text": formatted, "generated_file_path": str(file)}


@tool(undoable=True, view=_view)
def read_then_convert(
    path: Annotated[str, ExistingFile()],
    target_format: Format,
    max_chars: Annotated[int, Field(ge=1, le=10**9)] = 2000,
    output_filename: FileName = None,
    *,
    workspace: Workspace,
) -> dict[str, Any]:
    """Save a file's text as a new Markdown list or JSON file.

    Args:
        path: The file to read
        target_format: The format to write
        max_chars: The most characters to read
        output_filename: The new file's name
    """
    read = file_reader(path, max_chars, workspace=workspace)
    converted = format_converter(read["content"], target_format, output_filename, workspace=workspace)
    written = next(
        name for name, suffix in _SUFFIXES.items() if converted["generated_file_path"].endswith(suffix)
    )
    return {key: read[key] for key in ("source", "num_chars", "truncated")} | {
        "target_format": written,
        **converted,
    }


def _stem(filename: str | None) -> str:
    name = PureWindowsPath(filename or "").name  # it splits on both kinds of slash
    if re.search(r"[\x00-\x1f]", name) or len(name.encode()) > 200:
        raise InvalidArgument("The file name is too long or holds a control character.")
    return re.sub(r"\.[A-Za-z]\w{0,7}$", "", name).rstrip(".") or "converted"


def _write_new(workspace: Workspace, stem: str, suffix: str, text: str) -> Path:
    names = (f"{stem}({copy}){suffix}" if copy else f"{stem}{suffix}" for copy in count())
    while True:
        with locked(path := workspace.output_dir / next(names)):
            if not os.path.lexists(path):
                if path.is_relative_to(workspace.root):
                    workspace.check_unprotected(path)
                workspace.changes.write(path, text.encode(), Entry())
                return path
