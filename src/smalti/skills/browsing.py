"""Finding one's way around the workspace: by folder, by name, and by content."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

from smalti.errors import InvalidArgument, ToolError
from smalti.files.documents import open_contents
from smalti.tools import ExistingFile, Folder, Workspace, tool

MOST_LISTED = 200
MOST_MATCHES = 50
GREP_SECONDS = 20
_LINE_CHARS = 200


def view_listing(output: dict[str, Any], request: str) -> str:
    more = [f"[There are more than {MOST_LISTED}. Ask for fewer.]"] if output["truncated"] else []
    return "\n".join(output["entries"] + more) or "There are none."


@tool(read_only=True, view=view_listing)
def ls(path: Annotated[str, Folder()] = ".", *, workspace: Workspace) -> dict[str, Any]:
    """List what is in a folder."""
    folder = workspace.folder(path)
    entries = sorted(folder.iterdir())
    names = (workspace.relative(e) + ("/" if e.is_dir() and not e.is_symlink() else "") for e in entries)
    return {"path": workspace.relative(folder), **_listing(names)}


@tool(read_only=True, view=view_listing)
def glob(pattern: str, path: Annotated[str, Folder()] = ".", *, workspace: Workspace) -> dict[str, Any]:
    """Find files by name, in all folders below a path.

    Args:
        pattern: Such as *.pdf or src/**/test_*.py
    """
    return _listing(_files_named(pattern, path, workspace))


def _view_matches(output: dict[str, Any], request: str) -> str:
    lines = [f"{match['path']}:{match['line_number']}: {match['line']}" for match in output["matches"]]
    more = [f"[There are more than {MOST_MATCHES}. Narrow the search.]"] if output["truncated"] else []
    return "\n".join(lines + more) or "Nothing was found."


@tool(read_only=True, view=_view_matches)
def grep(
    pattern: str,
    path: Annotated[str, ExistingFile(or_folder=True)] = ".",
    files: str = "*",
    ignore_case: bool = True,
    *,
    workspace: Workspace,
) -> dict[str, Any]:
    """Find the lines that match a regular expression, in a file or in all below a folder.

    Args:
        files: Which names to look in, such as *.py
    """
    one_file = workspace.has_file(path)
    paths = (
        iter([workspace.relative(workspace.file(path))]) if one_file else _files_named(files, path, workspace)
    )
    matches = list(
        islice(_matching_lines(pattern, ignore_case, paths, workspace, one_file), MOST_MATCHES + 1)
    )
    return {"matches": matches[:MOST_MATCHES], "truncated": len(matches) > MOST_MATCHES}


def _listing(names: Iterator[str]) -> dict[str, Any]:
    first = list(islice(names, MOST_LISTED + 1))
    return {"entries": first[:MOST_LISTED], "truncated": len(first) > MOST_LISTED}


def _files_named(pattern: str, path: str, workspace: Workspace) -> Iterator[str]:
    from wcmatch import glob as globs

    folder = workspace.folder(path)
    prefix = f"{workspace.relative(folder)}/"
    flags = globs.GLOBSTAR | globs.BRACE | globs.IGNORECASE | globs.MATCHBASE | globs.FORCEUNIX
    matcher = globs.compile(pattern.strip().replace("\\", "/").removeprefix("./"), flags=flags)
    return (
        file
        for file in workspace.walk(folder)
        if matcher.match(file.removeprefix(prefix)) or matcher.match(file)
    )


def _matching_lines(
    pattern: str, ignore_case: bool, paths: Iterator[str], workspace: Workspace, strict: bool
) -> Iterator[dict[str, Any]]:
    import regex  # unlike `re`, it can be given a time limit

    try:
        search = regex.compile(pattern, regex.IGNORECASE if ignore_case else 0).search
    except regex.error as error:
        raise InvalidArgument(
            f"That is not a regular expression: {error}. Put \\ before ( [ * + or ?."
        ) from None
    deadline = time.monotonic() + GREP_SECONDS
    for path in paths:
        try:
            with open_contents(workspace.root / path) as text:
                for number, line in enumerate(text, 1):
                    if found := search(line, timeout=max(deadline - time.monotonic(), 1e-6)):
                        start = max(found.start() - _LINE_CHARS // 2, 0) if len(line) > _LINE_CHARS else 0
                        yield {
                            "path": path,
                            "line_number": number,
                            "line": line[start : start + _LINE_CHARS].rstrip(),
                        }
            if time.monotonic() > deadline:
                raise TimeoutError
        except TimeoutError:
            raise TimeoutError(
                f"The search took over {GREP_SECONDS} s. Use a simpler pattern, or fewer files."
            ) from None
        except (OSError, ToolError):
            if strict:
                raise
