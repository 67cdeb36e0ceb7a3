"""Puts a build of llama.cpp in place. The one before it stays until the new one is whole."""

import shutil
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from smalti.errors import ModelError, StorageError
from smalti.models.engine.programs import programs_folder
from smalti.models.transfer import TransferFailed, fetch


@contextmanager
def installing(name: str) -> Iterator[tuple[Path, Path]]:
    """Gives a folder to work in, which outlasts a Ctrl-C, and the place in it for the finished folder."""
    target, work = programs_folder() / name, programs_folder() / f"{name}.work"
    try:
        programs_folder().mkdir(parents=True, exist_ok=True)
        with FileLock(programs_folder() / f"{name}.lock"):
            work.mkdir(exist_ok=True)
            shutil.rmtree(finished := work / "finished", ignore_errors=True)
            yield work, finished
            shutil.rmtree(target, ignore_errors=True)
            finished.replace(target)
            shutil.rmtree(work)
    except OSError as error:
        raise StorageError.writing(target, error) from error


def fetch_and_unpack(url: str, sha256: str, work: Path) -> Path:
    """Code will run from it, so only the file with that very checksum is taken."""
    archive, draft, unpacked = work / Path(url).name, work / "unpacking", work / f"unpacked-{sha256[:8]}"
    if unpacked.exists():
        return unpacked
    try:
        if not fetch(url, {}, archive, sha256):
            archive.unlink()
            raise TransferFailed("it did not match its checksum, and was thrown away")
    except TransferFailed as failure:
        raise ModelError(f"Cannot download {archive.name}: {failure}.") from failure
    shutil.rmtree(draft, ignore_errors=True)
    try:
        if archive.suffix == ".zip":
            shutil.unpack_archive(archive, draft)
        else:
            with tarfile.open(archive) as files:
                files.extractall(draft, filter="data")
    except tarfile.TarError as error:
        raise ModelError(f"Cannot unpack {archive.name}: {error}.") from error
    return draft.replace(unpacked)
