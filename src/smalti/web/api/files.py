"""The workspace's files, in and out."""

import re
import shutil
import tempfile
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import IO, Annotated

from fastapi import APIRouter, Query, Request

from smalti.errors import UsageError
from smalti.system.concurrency import off_loop
from smalti.web import browsing
from smalti.web.indexing import IndexState
from smalti.web.limits import Limit
from smalti.web.locations import BINARY, Download, File, Location, areas_of, described
from smalti.web.service import Served
from smalti.web.suggestions import Suggestion, suggestions_for

UPLOADS = "uploads"
MOST_LISTED = 2000
_LONGEST_NAME = 240
_DEEPEST = 30
_NOT_IN_A_NAME = re.compile(r"[/\\\x00-\x1f]|^\.*$")

router = APIRouter(tags=["files"])


@router.get("/files")
def list_files(service: Served) -> list[File]:
    """The nearest 2,000, without hidden ones. `files/browse` reaches them all."""
    workspace = service.site.workspace
    paths = islice((area.root / path for area in areas_of(workspace) for path in area.walk()), MOST_LISTED)
    return list(filter(None, (described(path, workspace) for path in paths)))


@router.get("/files/browse")
def browse_files(
    service: Served, folder: str = "", query: str = "", after: str = "", limit: Limit = 100
) -> list[browsing.Listed]:
    """A folder's own folders and files. With `query`, those anywhere whose name or indexed text matches."""
    workspace = service.site.workspace
    if query.strip():
        return browsing.search(workspace, query, after, limit)
    return browsing.contents(workspace, folder, after, limit)


@router.get("/files/content", response_class=Download, responses={200: BINARY})
def download_file(location: Annotated[Location, Query()], service: Served) -> Download:
    return Download(location.file_in(service.site.workspace), location.name)


@router.post("/files", status_code=201, openapi_extra={"requestBody": BINARY})
async def upload_file(name: str, request: Request, service: Served, folder: str = "") -> File:
    """The body is the file. It goes into `uploads`, or a `folder` there. A taken name gets a number."""
    parts = [*(folder.split("/") if folder else ()), name]
    if any(map(_NOT_IN_A_NAME.search, parts)):
        raise UsageError("A file's name cannot be empty, or hold a folder or a control character.")
    if any(len(part.encode()) > _LONGEST_NAME for part in parts):
        raise UsageError(
            f"A file's name may have {_LONGEST_NAME} bytes, or 80 Chinese characters. Shorten it."
        )
    if len(parts) > _DEEPEST:
        raise UsageError(f"Folders may be nested {_DEEPEST} deep.")
    workspace = service.site.workspace
    wanted = workspace.target("/".join([UPLOADS, *parts]), follow_link=False)
    with tempfile.TemporaryFile() as received:
        async for block in request.stream():
            received.write(block)
        saved = described(await off_loop(partial(_keep, received, wanted)), workspace)
    assert saved
    return saved


@router.get("/files/index")
async def describe_indexing(service: Served) -> IndexState:
    return service.indexing.state


@router.post("/files/index", status_code=202)
async def start_indexing(service: Served, scans: bool = False) -> IndexState:
    """Reads new and changed files in the background. Without `scans`, only uploaded scans are read."""
    service.indexing.begin("" if scans else f"{UPLOADS}/")
    return service.indexing.state


@router.delete("/files/index", status_code=204)
async def stop_indexing(service: Served) -> None:
    service.indexing.stop()


@router.get("/files/suggestions")
def suggest_requests(service: Served) -> list[Suggestion]:
    """A few things to ask of the files at hand."""
    return suggestions_for(service.site.workspace)


def _keep(received: IO[bytes], wanted: Path) -> Path:
    wanted.parent.mkdir(parents=True, exist_ok=True)
    received.seek(0)
    for number in count(1):
        path = wanted.with_stem(f"{wanted.stem}-{number}") if number > 1 else wanted
        try:
            with path.open("xb") as file:
                shutil.copyfileobj(received, file)
            break
        except FileExistsError:
            continue
        except OSError:
            path.unlink(missing_ok=True)
            raise
    return path
