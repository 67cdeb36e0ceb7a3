"""The workspace's files, in and out."""

import re
import shutil
import tempfile
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import IO
from urllib.parse import quote

from fastapi import APIRouter, Request
from pydantic import BaseModel
from starlette.responses import FileResponse

from smalti.concurrency import off_loop
from smalti.errors import UsageError
from smalti.tools import Workspace
from smalti.web.failures import NotFound
from smalti.web.service import Served

UPLOADS = "uploads"
MOST_LISTED = 2000
_LONGEST_NAME = 240
_BYTES = "application/octet-stream"
_BINARY = {"content": {_BYTES: {"schema": {"type": "string", "format": "binary"}}}}
_NOT_IN_A_NAME = re.compile(r"[/\\\x00-\x1f]|^\.*$")

router = APIRouter(tags=["files"])


class File(BaseModel):
    path: str
    size: int
    url: str


@router.get("/files")
def list_files(service: Served) -> list[File]:
    """The nearest 2,000, without hidden ones."""
    workspace = service.site.workspace
    areas = [_area(workspace, outputs) for outputs in (True, False) if _has_area(workspace, outputs)]
    paths = islice((area.root / path for area in areas for path in area.walk()), MOST_LISTED)
    return list(filter(None, (described(path, workspace) for path in paths)))


@router.get("/files/content", response_class=FileResponse, responses={200: _BINARY})
def download_file(path: str, service: Served, outputs: bool = False) -> FileResponse:
    """Always as an attachment, so that a browser never shows a file as one of this server's pages."""
    if not _has_area(service.site.workspace, outputs):
        raise NotFound("This server has no folder of outputs.")
    file = _area(service.site.workspace, outputs).file(path)
    file.open("rb").close()  # so that a refusal comes before the headers do
    return FileResponse(file, media_type=_BYTES, filename=file.name.encode(errors="replace").decode())


@router.post("/files", status_code=201, openapi_extra={"requestBody": _BINARY})
async def upload_file(name: str, request: Request, service: Served) -> File:
    """The body is the file. It goes into `uploads`, with a number added if its name is taken."""
    if _NOT_IN_A_NAME.search(name):
        raise UsageError("A file's name cannot be empty, or hold a folder or a control character.")
    if len(name.encode()) > _LONGEST_NAME:
        raise UsageError(
            f"A file's name may have {_LONGEST_NAME} bytes, or 80 Chinese characters. Shorten it."
        )
    workspace = service.site.workspace
    wanted = workspace.target(f"{UPLOADS}/{name}", follow_link=False)
    with tempfile.TemporaryFile() as received:
        async for block in request.stream():
            received.write(block)
        saved = described(await off_loop(partial(_keep, received, wanted)), workspace)
    assert saved
    return saved


def described(path: Path, workspace: Workspace) -> File | None:
    """None for one that cannot be downloaded."""
    outputs = not path.is_relative_to(workspace.root)
    root = workspace.output_dir if outputs else workspace.root
    if not path.is_relative_to(root) or not path.is_file():
        return None
    relative = path.relative_to(root).as_posix()
    if relative != relative.encode(errors="replace").decode():  # a name in another encoding fits in no URL
        return None
    url = f"/api/files/content?path={quote(relative)}{'&outputs=true' if outputs else ''}"
    return File(path=relative, size=path.stat().st_size, url=url)


def _has_area(workspace: Workspace, outputs: bool) -> bool:
    return not outputs or (
        workspace.output_dir.is_dir() and not workspace.output_dir.is_relative_to(workspace.root)
    )


def _area(workspace: Workspace, outputs: bool) -> Workspace:
    return Workspace(workspace.output_dir) if outputs else workspace


def _keep(received: IO[bytes], wanted: Path) -> Path:
    wanted.parent.mkdir(exist_ok=True)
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
