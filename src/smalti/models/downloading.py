"""Brings a catalogue model from the hub, and converts safetensors to the engine's format."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from smalti.errors import ModelError, StorageError
from smalti.models.catalogue import Entry, models_folder

_SAFETENSORS_FILES = ("config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors")


class ModelUnavailable(ModelError):
    def __init__(self, entry: Entry, reason: str) -> None:
        super().__init__(f"Cannot get the model {entry.name!r}: {reason}. {WAYS_TO_A_MODEL}")
        self.reason = reason


WAYS_TO_A_MODEL = (
    "Set HF_ENDPOINT to a mirror and run `smalti models pull`, or use -m FILE.gguf or --base-url URL."
)


def download(entry: Entry) -> Path:
    """The entry's GGUF file, fetched first if it is not here."""
    with _making(entry.path) as missing:
        if missing:
            staging = models_folder() / f"{entry.name}.download"
            _check_space(entry, staging)
            for filename in _SAFETENSORS_FILES if entry.convert_to else (entry.filename,):
                if reason := _fetch(entry.repository, filename, staging):
                    raise ModelUnavailable(entry, reason)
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
) -> None:
    """The folder appears only once it is whole."""
    with _making(folder) as missing:
        if missing:
            staging = folder.with_name(f"{folder.name}.download")
            for filename in (*files, *optional):
                if (reason := _fetch(repository, filename, staging, endpoint)) and filename in files:
                    raise ModelError(
                        f"Cannot get {filename} of {name}: {reason}. "
                        "Set HF_ENDPOINT to a mirror, or name a folder."
                    )
            staging.replace(folder)


def converted_folder(folder: Path) -> Path:
    """The GGUF file for the user's own safetensors folder, written again whenever the weights change."""
    weights = [(file.name, file.stat().st_mtime_ns) for file in sorted(folder.glob("*.safetensors"))]
    if not weights:
        raise ModelError(f"{folder} holds no .safetensors files. Give a GGUF file, or a Transformers folder.")
    state = hashlib.sha256(os.fsencode(f"{folder.resolve()}{weights}")).hexdigest()[:8]
    target = models_folder() / f"{folder.resolve().name}-{state}.gguf"
    with _making(target) as missing:
        if missing:
            from smalti.models.converting import convert

            convert(folder, target, "Q8_0")
    return target


@contextmanager
def _making(target: Path) -> Iterator[bool]:
    """Tells whether the file must be made, and lets only one process make it."""
    if target.exists():
        yield False
        return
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


def _fetch(repository: str, filename: str, folder: Path, endpoint: str | None = None) -> str | None:
    """Why it failed, if it did."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(repository, filename, local_dir=folder, endpoint=endpoint)
    except Exception as error:  # the hub's client lets through the errors of whichever HTTP library it uses
        return _reason(error)
    return None


def _reason(error: BaseException) -> str:
    cause = error.__cause__ or error
    if (response := getattr(cause, "response", None)) is not None:
        return f"the hub refused it with HTTP {response.status_code}"
    if isinstance(cause, OSError) and cause.strerror:
        return f"the download failed: {cause.strerror}"
    return f"the hub could not be reached ({type(cause).__name__})"
