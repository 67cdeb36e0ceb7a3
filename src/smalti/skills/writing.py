"""The tools that change files. Each change is first worked out in full, so the user approves just that."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from smalti.errors import InvalidArgument, UnsupportedFormat
from smalti.files.changes import Entry, contents_of
from smalti.files.documents import is_document
from smalti.files.editing import SavedText, diff_of
from smalti.files.formulas import SEPARATORS, without_formulas
from smalti.files.locks import locked
from smalti.files.loose_json import as_json
from smalti.files.media import is_media
from smalti.files.syntax import SYNTAXES, commented_json_flaw, with_last_call_closed
from smalti.skills import examples
from smalti.tools import Excerpt, ExistingFile, NewFile, Passage, Workspace, tool


@dataclass(frozen=True)
class _Change:
    workspace: Workspace
    file: Path
    before: SavedText
    after: SavedText

    @classmethod
    def checked(cls, workspace: Workspace, file: Path, before: SavedText, after: SavedText) -> "_Change":
        suffix = file.suffix.lower()
        if suffix in SEPARATORS:
            after = replace(after, text=without_formulas(after.text, before.text, SEPARATORS[suffix]))
        if suffix in SYNTAXES:
            language, flaw_of = SYNTAXES[suffix]
            # A file that was not valid before, such as a template, may stay so.
            if (flaw := flaw_of(after.text)) and not (before.text and flaw_of(before.text)):
                raise InvalidArgument(
                    f"{file.name} would not be valid {language} ({flaw}), so nothing was written."
                )
        after.to_bytes()
        return cls(workspace, file, before, after)

    def diff(self) -> str:
        name, diff = self.workspace.relative(self.file), diff_of(self.before.text, self.after.text)
        return f"{name}, {diff}" if diff else f"{name} keeps its text."

    def make(self) -> str:
        was = Entry.holding(self.before.to_bytes()) if self.before.is_saved else Entry()
        self.workspace.changes.write(self.file, self.after.to_bytes(), was)
        return self.workspace.relative(self.file)


def _text_file(path: str, workspace: Workspace) -> tuple[Path, SavedText]:
    file = workspace.target(path)
    if is_document(file) or is_media(file):
        raise UnsupportedFormat(
            f"Only text files can be written, and a {file.suffix} file is not one. Try make_files."
        )
    return file, SavedText.read(workspace.file(file)) if os.path.lexists(file) else SavedText(file.name)


def _writing(path: str, content: str, workspace: Workspace) -> _Change:
    file, before = _text_file(path, workspace)
    workspace.changes.check_as_read(file)
    if file.suffix.lower() == ".json" and content.strip() and commented_json_flaw(content):
        content = as_json(content)
    elif file.suffix.lower() == ".py":
        content = with_last_call_closed(content)
    return _Change.checked(workspace, file, before, before.holding(content))


def _preview_writing(**arguments: Any) -> str | None:
    change = _writing(**arguments)
    # A new .env could send the next run, with all that it reads, to another server.
    return change.diff() if change.file.exists() or change.file.name.casefold() == ".env" else None


@tool(
    undoable=True,
    approval=_preview_writing,
    view=lambda output, request: f"Saved as {output['path']}",
    examples=examples.WRITING,
)
def write_file(
    path: Annotated[str, NewFile()], content: Annotated[str, Passage()], *, workspace: Workspace
) -> dict[str, Any]:
    """Save text as a new file."""
    with locked(workspace.target(path)):
        change = _writing(path, content, workspace)
        created = not change.before.is_saved
        return {"path": change.make(), "num_chars": len(change.after.text), "created": created}


def _editing(path: str, old: str, new: str, everywhere: bool, workspace: Workspace) -> tuple[_Change, int]:
    file, before = _text_file(str(workspace.file(path)), workspace)
    if old == new:
        raise InvalidArgument("old and new are the same, so there is nothing to change.")
    after, places = before.replacing(old, new, everywhere)
    return _Change.checked(workspace, file, before, after), places


@tool(
    undoable=True,
    approval=lambda **arguments: _editing(**arguments)[0].diff(),
    view=lambda output, request: f"Changed {output['path']}",
    examples=examples.EDITING,
    follow_up=["everywhere"],
)
def edit_file(
    path: Annotated[str, ExistingFile()],
    old: Annotated[str, Excerpt()],
    new: str,
    everywhere: bool = False,
    *,
    workspace: Workspace,
) -> dict[str, Any]:
    """Replace text in a file. With old="", add a line."""
    with locked(workspace.file(path)):
        change, places = _editing(path, old, new, everywhere, workspace)
        return {"path": change.make(), "replacements": places}


def _doomed(path: str, workspace: Workspace) -> list[Path]:
    top = workspace.target(path, follow_link=False)
    if not os.path.lexists(top):
        raise FileNotFoundError(f"File not found: {path}.")
    for entry in (doomed := contents_of(top)):
        workspace.check_unprotected(entry)
    return doomed


def _preview_deleting(path: str, workspace: Workspace) -> str:
    names = [f"- {workspace.relative(entry)}" for entry in _doomed(path, workspace)]
    return "\n".join(["Delete:", *names[:30], *([f"and {len(names) - 30} more"] if names[30:] else [])])


@tool(undoable=True, approval=_preview_deleting, view=lambda output, request: f"Deleted {output['path']}")
def delete(path: str, *, workspace: Workspace) -> dict[str, Any]:
    """Delete a file, or a folder with all that it holds."""
    doomed = _doomed(path, workspace)
    workspace.changes.delete(doomed[0])
    return {"path": workspace.relative(doomed[0]), "num_deleted": len(doomed)}
