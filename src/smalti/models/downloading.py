"""Brings a catalogue model from the hub, and converts safetensors to the engine's format."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from filelock import FileLock

from smalti.errors import ModelError, SmaltiError, StorageError
from smalti.models.catalogue import Entry, models_folder
from smalti.models.hubs import OTHER_HUBS, fetch_from_hub
from smalti.models.transfer import TransferFailed

_BESIDE_SAFETENSORS = ("config.json", "tokenizer_config.json", "tokenizer.json")
_may_fetch = ContextVar("may_fetch", default=True)


class ModelUnavailable(ModelError):
    def __init__(self, entry: Entry, reason: str) -> None:
        super().__init__(f"Cannot get the model {entry.name!r}: {reason}. {WAYS_TO_A_MODEL}")
        self.reason = reason


class ModelRefused(ModelUnavailable):
    """The hub would say the same again."""


class HubFault(ModelUnavailable):
    """It may pass, and the download then goes on where it stopped."""


class NotHere(SmaltiError):
    """No ModelError, so that the choice of a default model does not pass on to a smaller one."""

    def __init__(self, target: Path, source: tuple[str, str] | None) -> None:
        how = f"download it from {source[0]}" if source else "make it"
        super().__init__(f"{target.name} is not here yet. The first run will {how}.")
        self.source = source


WAYS_TO_A_MODEL = f"{OTHER_HUBS}, and run `smalti models pull`. Or use -m FILE.gguf or --base-url URL."


@contextmanager
def nothing_fetched() -> Iterator[None]:
    """In this block, what would be downloaded or converted raises `NotHere`."""
    before = _may_fetch.set(False)
    try:
        yield
    finally:
        _may_fetch.reset(before)


def download(entry: Entry) -> Path:
    """The entry's GGUF file, fetched first if it is not here."""
    with making(entry.path, entry.source) as missing:
        if missing:
            staging = models_folder() / f"{entry.name}.download"
            shutil.rmtree(staging / ".cache", ignore_errors=True)  # what earlier versions left of a download
            _check_space(entry, staging)
            try:
                for filename in (*(_BESIDE_SAFETENSORS if entry.convert_to else ()), *entry.weight_files):
                    fetch_from_hub(entry.repository, filename, staging, entry.checksums.get(filename))
            except TransferFailed as failure:
                raise (ModelRefused if failure.is_lasting else HubFault)(entry, str(failure)) from failure
            if entry.convert_to:
                from smalti.models.converting import convert

                convert(staging, entry.path, entry.convert_to)
            else:
                (staging / entry.filename).replace(entry.path)
            shutil.rmtree(staging)
    return entry.path


def download_files(
    name: str,
    repository: str,
    files: Sequence[str],
    optional: Sequence[str],
    folder: Path,
    endpoint: str | None,
    checksums: Mapping[str, str] | None = None,
) -> None:
    """The folder appears only once it is whole."""
    with making(folder) as missing:
        if missing:
            staging = folder.with_name(f"{folder.name}.download")
            for filename in (*files, *optional):
                try:
                    fetch_from_hub(repository, filename, staging, (checksums or {}).get(filename), endpoint)
                except TransferFailed as failure:
                    # A mirror may answer either for a file that it lacks.
                    if filename in files or failure.status not in (403, 404):
                        raise ModelError(
                            f"Cannot get {filename} of {name}: {failure}. {OTHER_HUBS}, or name a folder."
                        ) from failure
            staging.replace(folder)


def converted_folder(folder: Path) -> Path:
    """The GGUF file for the user's own safetensors folder, written again whenever the weights change."""
    weights = [(file.name, file.stat().st_mtime_ns) for file in sorted(folder.glob("*.safetensors"))]
    if not weights:
        raise ModelError(f"{folder} holds no .safetensors files. Give a GGUF file, or a Transformers folder.")
    state = hashlib.sha256(os.fsencode(f"{folder.resolve()}{weights}")).hexdigest()[:8]
    target = models_folder() / f"{folder.resolve().name}-{state}.gguf"
    with making(target) as missing:
        if missing:
            from smalti.models.converting import convert

            convert(folder, target, "Q8_0")
    return target


@contextmanager
def making(target: Path, source: tuple[str, str] | None = None) -> Iterator[bool]:
    """Tells whether the file must be made, and lets only one process make it."""
    if target.exists():
        yield False
        return
    if not _may_fetch.get():
        raise NotHere(target, source)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            yield not target.exists()
    except OSError as error:
        raise StorageError.writing(target, error) from error


def _check_space(entry: Entry, staging: Path) -> None:
    fetched = sum(file.stat().st_size for file in staging.glob("*.*"))
    needed = entry.download_gb * (1.6 if entry.convert_to else 1) - fetched / 1e9
    free = shutil.disk_usage(models_folder()).free / 1e9
    if free < needed:
        reason = f"it needs {needed:.1f} GB of disk space and {models_folder()} has {free:.1f} GB free"
        raise ModelUnavailable(entry, f"{reason} (SMALTI_HOME moves that folder)")
