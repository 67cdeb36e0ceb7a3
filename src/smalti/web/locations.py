"""Which file a request means: one in the workspace, an earlier version, or one that waits for approval."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from urllib.parse import quote, urlencode

from pydantic import BaseModel, Field
from starlette.background import BackgroundTask
from starlette.responses import FileResponse

from smalti.files.changes import Entry
from smalti.files.staging import Staging
from smalti.files.undo import kept_copy
from smalti.tools import Workspace
from smalti.web.failures import NotFound

_BYTES = "application/octet-stream"
BINARY = {"content": {_BYTES: {"schema": {"type": "string", "format": "binary"}}}}


class Location(BaseModel):
    path: str
    outputs: bool = Field(default=False, description="Whether it is in a separate folder of outputs.")
    version: str = Field(
        default="", pattern="^([0-9a-f]{64})?$", description="The hash of the content that is wanted."
    )
    staged: str = Field(default="", description="The id of the changes in which it waits.")

    @property
    def name(self) -> str:
        return PurePosixPath(self.path.replace("\\", "/")).name

    @property
    def query(self) -> str:
        given = self.model_dump(include=set(Location.model_fields), exclude_defaults=True)
        return urlencode(given | ({"outputs": "true"} if self.outputs else {}), safe="/", quote_via=quote)

    def file_in(self, workspace: Workspace) -> Path:
        if self.staged:
            return Staging.load(workspace, self.staged).file(self.path)
        if self.outputs and len(areas_of(workspace)) == 1:
            raise NotFound("This server has no folder of outputs.")
        area = areas_of(workspace)[0] if self.outputs else workspace
        if not self.version or Entry.at(area.resolve(self.path)).content == self.version:
            return area.file(self.path)
        if copy := kept_copy(self.version):
            return copy
        raise NotFound(f"{self.name} has changed since that run, and that version was not kept.")

    @contextmanager
    def readable_in(self, workspace: Workspace) -> Iterator[Path]:
        """Under its own name, by which a reader knows its kind."""
        if (file := self.file_in(workspace)).name == self.name or not self.version:
            yield file
            return
        with tempfile.TemporaryDirectory() as folder:
            yield shutil.copyfile(file, Path(folder, self.name))


class File(Location):
    size: int
    url: str


class Download(FileResponse):
    """Always an attachment, so that a browser never shows a file as one of this server's pages."""

    def __init__(self, file: Path, name: str, media_type: str = _BYTES, status_code: int = 200) -> None:
        file.open("rb").close()  # so that a refusal comes before the headers do
        name = name.encode(errors="replace").decode()
        super().__init__(file, status_code, media_type=media_type, filename=name)

    @classmethod
    def made_by(cls, write: Callable[[Path], object], name: str, suffix: str) -> "Download":
        folder = tempfile.TemporaryDirectory()
        write(file := Path(folder.name, f"file{suffix}"))
        download = cls(file, f"{name}{suffix}")
        download.background = BackgroundTask(folder.cleanup)
        return download


def areas_of(workspace: Workspace) -> list[Workspace]:
    """Its folder of outputs comes first, if that lies outside it."""
    is_apart = workspace.output_dir.is_dir() and not workspace.output_dir.is_relative_to(workspace.root)
    return [Workspace(workspace.output_dir), workspace] if is_apart else [workspace]


def location_of(path: Path, workspace: Workspace, version: str = "") -> Location | None:
    """None for one that cannot be downloaded."""
    outputs = not path.is_relative_to(workspace.root)
    root = workspace.output_dir if outputs else workspace.root
    if not path.is_relative_to(root):
        return None
    relative = path.relative_to(root).as_posix()
    if relative != relative.encode(errors="replace").decode():  # a name in another encoding fits in no URL
        return None
    return Location(path=relative, outputs=outputs, version=version)


def described(
    path: Path, workspace: Workspace, version: str = "", held_in: Path | None = None
) -> File | None:
    location, file = location_of(path, workspace, version), held_in or path
    if not (location and file.is_file()):
        return None
    return File(**dict(location), size=file.stat().st_size, url=f"/api/files/content?{location.query}")
