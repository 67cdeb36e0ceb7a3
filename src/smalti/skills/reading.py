"""The readers. Each opens any supported file, and gives a long one in parts."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, WithJsonSchema

from smalti.errors import UnsupportedFormat
from smalti.files.documents import Document, is_document, open_contents, read_document
from smalti.files.limits import MIB
from smalti.files.media import is_media, read_media
from smalti.search.files import files_with_terms
from smalti.search.snippets import Matches
from smalti.skills import examples
from smalti.skills.browsing import ls, view_listing
from smalti.text.language import terms
from smalti.tools import ExistingFile, Facts, Workspace, tool

Count = Annotated[int, Field(ge=0), WithJsonSchema({"type": "integer"})]  # stating the minimum costs tokens

Length = Annotated[int, Field(ge=1, le=10**9)]
_PASSAGES = 3
_FILES_SHOWN = 12
_CHARS_SEARCHED = 5 * MIB


def view_part(output: dict[str, Any], request: str) -> str:
    if "entries" in output:
        passages = output.get("passages", {})
        entries = [
            f"{entry}: {passages[entry]}" if entry in passages else entry for entry in output["entries"]
        ]
        return view_listing(output | {"entries": entries}, request)
    if "media" in output:
        return f"{output['source']} is attached."
    lines = [output["content"] if output["truncated"] else output["content"].strip() or "[There is no text.]"]
    if output["truncated"]:
        lines.append(f"[There is more. To read on, call again with offset={output['next_offset']}.]")
    lines += [f"[Further on:] {passage}" for passage in output.get("passages", ())]
    return "\n".join(lines + output.get("warnings", []))


def part_of(text: str, offset: int, more: bool) -> dict[str, Any]:
    part = {"content": text, "num_chars": len(text), "truncated": more}
    return part | {"next_offset": offset + len(text)} if more else part


@tool(
    read_only=True,
    cacheable=True,
    view=view_part,
    examples=examples.reading("file_reader"),
    length_parameter="max_chars",
    follow_up=["offset"],
)
def file_reader(
    path: Annotated[str, ExistingFile()],
    max_chars: Length = 2000,
    offset: Count = 0,
    *,
    workspace: Workspace,
) -> dict[str, Any]:
    """Read a text file whose path is known.

    Args:
        path: The file's path
        max_chars: The most characters to return
        offset: How many characters to skip
    """
    file = workspace.file(path)
    workspace.changes.note_read(file)
    with open_contents(file) as text:
        for skipped in range(0, offset, MIB):
            if not text.read(min(MIB, offset - skipped)):
                break
        part = part_of(text.read(max_chars), offset, bool(text.read(1)))
    warnings = _document(file).warnings
    return {**part, "source": workspace.relative(file), **({"warnings": warnings} if warnings else {})}


@tool(read_only=True, cacheable=True, view=view_part, length_parameter="max_chars")
def document_reader(
    path: Annotated[str, ExistingFile()],
    max_chars: Annotated[int, Field(ge=1, le=50_000)] = 4000,
    offset: Count = 0,
    *,
    workspace: Workspace,
) -> dict[str, Any]:
    """Read a PDF, Word or PowerPoint document.

    Args:
        path: The document's path
        max_chars: The most characters to return
        offset: How many characters to skip
    """
    file = workspace.file(path)
    return {
        "warnings": [],
        **file_reader(path, max_chars, offset, workspace=workspace),
        "file_type": file.suffix.lower().removeprefix("."),
        "metadata": {"file_size_bytes": file.stat().st_size, **_document(file).counts},
    }


@tool(
    read_only=True,
    view=view_part,
    examples=[replace(example, superseded_by="ask_files") for example in examples.reading("read_file")],
    length_parameter="max_chars",
    advanced=["max_chars"],
    wants_briefing=True,
    follow_up=["offset"],
)
def read_file(
    path: Annotated[str, ExistingFile(or_folder=True)],
    offset: Count = 0,
    max_chars: Length = 2000,
    *,
    facts: Facts,
) -> dict[str, Any]:
    """Read a file or folder whose path is known."""
    workspace = facts.workspace
    if workspace.resolve(path).is_dir():
        listing = ls(path, workspace=workspace)
        return listing | {"passages": _passages_in_folder(listing, facts)}
    file = workspace.file(path)
    if is_media(file) and (_model_takes_pictures() or not _has_text(file)):
        return {"source": workspace.relative(file), "media": read_media(file)}
    part = file_reader(path, max_chars, offset, workspace=workspace)
    # A small model does not page through a long document, so the places that matter come to it.
    if part["truncated"] and not offset and (sought := terms(facts.request.replace(part["source"], " "))):
        rest = Matches(file_reader(path, _CHARS_SEARCHED, max_chars, workspace=workspace)["content"], sought)
        passages = islice(rest.passages(), _PASSAGES if any(rest.counts.values()) else 0)
        part["passages"] = [" ".join(passage.text.split()) for passage in passages]
    return part


def _model_takes_pictures() -> bool:
    """Outside a run, the caller is another program, which may."""
    from smalti.agent.extension import current_call

    call = current_call.get(None)
    return call is None or "image" in call[0].model.accepts


def _has_text(file: Path) -> bool:
    try:
        return bool(_document(file).text)
    except UnsupportedFormat:
        return False


def _passages_in_folder(listing: dict[str, Any], facts: Facts) -> dict[str, str]:
    """Given only names, a small model makes up what the files hold."""
    files = [entry for entry in listing["entries"] if facts.workspace.has_file(entry)]
    sought = terms(facts.request.replace(listing["path"], " ") if listing["path"] != "." else facts.request)
    if not (sought and 0 < len(files) <= _FILES_SHOWN):
        return {}
    texts = files_with_terms(facts.workspace, files, sought, _FILES_SHOWN).texts
    found = {path: Matches(text, sought) for path, text in texts.items()}
    return {
        path: " ".join(next(matches.passages()).text.split())
        for path, matches in found.items()
        if any(matches.counts.values())
    }


def _document(file: Path) -> Document:
    return read_document(file) if is_document(file) else Document("")
