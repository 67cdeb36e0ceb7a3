"""The text file reader."""

from typing import Annotated, Any

from pydantic import Field

from smalti.files.text import open_text
from smalti.skills import examples
from smalti.tools import ExistingFile, Workspace, tool


def _view(output: dict[str, Any], request: str) -> str:
    if output["truncated"]:
        return f"{output['content']}\n[Cut off here. Raise max_chars over {output['num_chars']}, or search.]"
    return output["content"].strip() or "[The file is empty.]"


@tool(read_only=True, view=_view, examples=examples.FILE_READER)
def file_reader(
    path: Annotated[str, ExistingFile()],
    max_chars: Annotated[int, Field(ge=1, le=10**9)] = 2000,
    *,
    workspace: Workspace,
) -> dict[str, Any]:
    """Read a text file whose path is known.

    Args:
        path: The file's path
        max_chars: The most characters to return
    """
    file = workspace.file(path)
    text = open_text(file)
    content = text.read(max_chars)
    return {
        "content": content,
        "num_chars": len(content),
        "source": workspace.relative(file),
        "truncated": bool(text.read(1)),
    }
