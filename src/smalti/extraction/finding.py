"""The files that some paths stand for."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from smalti.errors import UsageError
from smalti.files.documents import is_document
from smalti.files.workspace import Workspace
from smalti.search.files import is_searched

log = logging.getLogger(__name__)

_WEB_PAGES = (".html", ".htm")


def files_in(paths: Sequence[Path], output: Path | None = None) -> Iterator[tuple[str, Path]]:
    """Each with its name in the table: its path below the folder that holds them all."""
    given = [Path(os.path.abspath(path.expanduser())) for path in paths]  # noqa: PTH100 (a link keeps its name)
    if missing := [path for path, whole in zip(paths, given, strict=True) if not whole.exists()]:
        raise UsageError(f"There is no file or folder named {missing[0]}.")
    folders = {path for path in given if path.is_dir()}
    given = [path for path in dict.fromkeys(given) if folders.isdisjoint(path.parents)]
    parents = [path if path in folders else path.parent for path in given]
    top = Path(os.path.commonpath(parents)) if len({path.anchor for path in parents}) == 1 else None
    others, own = (
        Counter[str](),
        {path.resolve() for path in ((output, earlier_copy(output)) if output else ())},
    )
    for path in given:
        for file in (path / name for name in Workspace(path).walk()) if path in folders else [path]:
            if file.resolve() in own and path not in folders:
                raise UsageError(f"{file.name} is to be read, so the results cannot be saved in it.")
            if path in folders and not _has_text(file):
                others[file.suffix.lower() or file.name] += 1
            elif file.resolve() not in own:
                yield (file.relative_to(top) if top else file).as_posix(), file
    if others:
        kinds = ", ".join(kind for kind, _ in others.most_common(5))
        log.warning("%d file(s) are of a kind that is not read, and have no row: %s.", others.total(), kinds)


def earlier_copy(output: Path) -> Path:
    return output.with_name(f"{output.stem}.old{output.suffix}")


def _has_text(file: Path) -> bool:
    return is_searched(file.name) or is_document(file) or file.suffix.lower() in _WEB_PAGES
