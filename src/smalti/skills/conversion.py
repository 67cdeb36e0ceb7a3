"""The format converter: lines of text to a Markdown list or a JSON file."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

from pydantic import Field

from smalti.errors import InvalidArgument, UnsupportedFormat
from smalti.skills import examples
from smalti.skills.reading import file_reader
from smalti.tools import ExistingFile, NewFile, Passage, Workspace, tool

_SUFFIXES = {"markdown": ".md", "json": ".json"}
_Format = Annotated[str, Field(json_schema_extra={"enum": list(_SUFFIXES)})]
_Name = Annotated[str | None, NewFile(*_SUFFIXES.values())]
_BULLET = re.compile(r"^[-*+•]\s+")


def _view(output: dict[str, Any], request: str) -> str:
    cut = f", but only the first {output['num_chars']} characters" if output.get("truncated") else ""
    return f"Saved as {Path(output['generated_file_path']).name}{cut}"


@tool(undoable=True, view=_view, examples=examples.CONVERTER)
def format_converter(
    text: Annotated[str, Passage()],
    target_format: _Format,
    output_filename: _Name = None,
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
    lines = [_BULLET.sub("", line.strip()) for line in text.splitlines() if line.strip()]
    if not lines:
        raise InvalidArgument("The text is empty, so there is nothing to convert.")
    formatted = "\n".join(f"- {line}" for line in lines) if target == "markdown" else _as_json(text, lines)
    file = _write_new(workspace, _stem(output_filename), _SUFFIXES[target], formatted)
    return {"formatted_text": formatted, "generated_file_path": str(file)}


@tool(undoable=True, view=_view)
def read_then_convert(
    path: Annotated[str, ExistingFile()],
    target_format: _Format,
    max_chars: Annotated[int, Field(ge=1, le=10**9)] = 2000,
    output_filename: _Name = None,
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


def _as_json(text: str, lines: list[str]) -> str:
    try:
        value = json.loads(text, object_pairs_hook=_without_duplicates)
        return json.dumps(value, ensure_ascii=False, indent=2, allow_nan=False)
    except InvalidArgument:
        raise
    except (ValueError, RecursionError) as error:
        if re.match(r"""\s*(\{|\[\s*[{\["'\d])""", text):
            raise InvalidArgument(f"The text begins like JSON but is not valid JSON: {error}.") from None
    return json.dumps(
        _without_duplicates([_key_and_value(line) for line in lines]), ensure_ascii=False, indent=2
    )


def _key_and_value(line: str) -> tuple[str, str]:
    key, *value = re.split("[:：]", line, maxsplit=1)
    if not value or not key.strip():
        raise InvalidArgument(f'For JSON each line must read "key: value", and {line[:60]!r} does not.')
    return key.strip(), value[0].strip()


def _without_duplicates(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    for key, uses in Counter(key for key, _ in pairs).most_common(1):
        if uses > 1:
            raise InvalidArgument(f"The key {key!r} appears {uses} times. Give each key once.")
    return dict(pairs)


def _stem(filename: str | None) -> str:
    name = PureWindowsPath(filename or "").name  # it splits on both kinds of slash
    if re.search(r"[\x00-\x1f]", name) or len(name.encode()) > 200:
        raise InvalidArgument("The file name is too long or holds a control character.")
    return re.sub(r"\.[A-Za-z]\w{0,7}$", "", name).rstrip(".") or "converted"


def _write_new(workspace: Workspace, stem: str, suffix: str, text: str) -> Path:
    names = (f"{stem}({copy}){suffix}" if copy else f"{stem}{suffix}" for copy in count())
    path = next(path for name in names if not os.path.lexists(path := workspace.output_dir / name))
    if path.is_relative_to(workspace.root):
        workspace.check_unprotected(path)
    workspace.changes.write(path, text.encode())
    return path
