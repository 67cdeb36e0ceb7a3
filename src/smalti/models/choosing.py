"""From what the user named, or left unsaid, to a model."""

import json
import logging
import os
from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path

from smalti import settings
from smalti.errors import ModelError, StorageError, UsageError
from smalti.models import machine
from smalti.models.base import BACKENDS, Model
from smalti.models.catalogue import CATALOGUE, Entry, models_folder
from smalti.models.downloading import (
    WAYS_TO_A_MODEL,
    HubFault,
    ModelRefused,
    ModelUnavailable,
    converted_folder,
    download,
)
from smalti.models.embedded import EmbeddedModel
from smalti.models.ollama import Ollama, is_ollamas_own_address
from smalti.models.openai_compatible import OpenAICompatible
from smalti.models.transfer import LASTING_STATUSES
from smalti.system.concurrency import in_background

log = logging.getLogger(__name__)

_SLOWEST_BEARABLE = 2
"""In tokens a second. An answer then takes half a minute to write."""


def choose_model(name: str | os.PathLike[str] | None = None, base_url: str | None = None) -> Model:
    """A catalogue name, a GGUF file, a safetensors folder, or a model's name on the server at `base_url`.

    `PREFIX:NAME` chooses a registered backend, such as `ollama` or `transformers`. What is not given comes
    from the settings. A named model is never replaced.
    """
    name = os.fspath(name) if name else settings.text("MODEL")
    prefix, _, rest = (name or "").partition(":")
    if rest and (backend := _backend_for(prefix)):
        return backend.from_name(rest, base_url or settings.text("BASE_URL"))
    if base_url is None and not (
        name and name.lower().endswith(".gguf") and Path(name).expanduser().exists()
    ):
        base_url = settings.text("BASE_URL")
    if base_url and name and is_ollamas_own_address(base_url):
        return Ollama(name, base_url)
    if base_url:
        return OpenAICompatible(base_url, name) if name else OpenAICompatible(base_url)
    if not name:
        _mention_ollama()
        return default_model()
    if name in CATALOGUE:
        return EmbeddedModel(download(CATALOGUE[name]), name=name)
    path = Path(name).expanduser()
    if path.is_dir():
        return EmbeddedModel(converted_folder(path), name=path.resolve().name)
    if not path.exists():
        raise ModelError(
            f"Model not found: {name}. Give the path of a GGUF file, one of {', '.join(CATALOGUE)}, "
            "or a server's model together with --base-url."
        )
    return EmbeddedModel(path)


def _backend_for(prefix: str) -> type[Model] | None:
    """An installed package offers one as an entry point, so that commands find it with no import."""
    if prefix not in BACKENDS:
        from importlib.metadata import entry_points

        for entry in entry_points(group="smalti.backends", name=prefix):
            try:
                entry.load()  # defining the class registers it
            except Exception as error:
                raise ModelError(
                    f"The backend {prefix} cannot be loaded from {entry.value}: {error}"
                ) from error
    return BACKENDS.get(prefix)


def would_download() -> bool:
    """Whether the default model has yet to be fetched."""
    return not any(entry.automatic and entry.path.exists() for entry in CATALOGUE.values())


def ollamas_models() -> list[str]:
    """As `choose_model` takes them. Empty where no Ollama is running."""
    try:
        with in_background(Ollama("").names_that_chat()) as names:
            return [f"ollama:{name}" for name in names.result()]
    except UsageError:  # OLLAMA_HOST is no address
        return []


def _mention_ollama() -> None:
    if would_download() and (names := ollamas_models()):
        log.warning(
            "Ollama is running. To use a model of its own and download nothing, stop this and name one: %s.",
            ", ".join(names),
        )


def default_model(wanted: str = "large") -> Model:
    """That catalogue model, or with a warning the next that this machine can get and run."""
    entries = dropwhile(lambda entry: entry.name != wanted, CATALOGUE.values())
    return first_to_be_had([entry.name for entry in entries if entry.automatic])


def first_to_be_had(names: Sequence[str]) -> Model:
    """Of these catalogue models. Any but the first comes with a warning."""
    candidates = [CATALOGUE[name] for name in names]
    # With nothing to fall back on, an old refusal must not keep the hub from being asked again.
    refusals = remembered_refusals() if any(entry.path.exists() for entry in candidates) else {}
    obstacles: dict[str, str] = {}
    may_download = True
    for entry in candidates:
        if not (may_download or entry.path.exists()):
            continue
        try:
            _get(entry, refusals, has_a_fallback=entry != candidates[-1])
        except ModelUnavailable as error:
            obstacles[entry.name] = error.reason
            # A fault that may pass is no reason to fetch gigabytes of a lesser model.
            may_download = may_download and not isinstance(error, HubFault)
            continue
        model = EmbeddedModel(entry.path, name=entry.name)
        if obstacles:
            model.warning = f"Using {entry.name!r}, which is {entry.weakness}. {_explain(obstacles)}"
        return model
    raise ModelError(f"No model is available. {_explain(obstacles)}")


def remembered_refusals() -> dict[str, str]:
    """Earlier versions also wrote down faults that pass."""
    try:
        reasons = dict(json.loads(_refusals_path().read_bytes()))
    except (OSError, ValueError):
        return {}
    return {name: why for name, why in reasons.items() if why.endswith(tuple(map(str, LASTING_STATUSES)))}


def forget_refusals() -> None:
    _refusals_path().unlink(missing_ok=True)


def _refusals_path() -> Path:
    return models_folder() / "refused.json"


def _get(entry: Entry, refusals: dict[str, str], has_a_fallback: bool) -> None:
    import psutil

    if (total := psutil.virtual_memory().total / 1e9) < entry.memory_gb:
        raise ModelUnavailable(entry, f"it needs {entry.memory_gb} GB of memory, of {total:.1f} GB")
    if entry.name in refusals and not entry.path.exists():
        raise ModelRefused(entry, refusals[entry.name])
    if not entry.path.exists():
        speed = machine.memory_bandwidth() / entry.file_gb
        if speed < _SLOWEST_BEARABLE and has_a_fallback:
            raise ModelUnavailable(entry, f"it would write at most {speed:.1f} tokens a second here")
        log.info(
            "Trying %r: it needs %s of this machine's %.0f GB, and may write up to %.0f tokens a second",
            *(entry.name, entry.memory_gb, total, speed),
        )
    try:
        download(entry)
    except ModelRefused as error:
        refusals[entry.name] = error.reason
        try:
            _refusals_path().write_text(json.dumps(refusals), encoding="utf-8")
        except OSError as cause:
            raise StorageError.writing(_refusals_path(), cause) from cause
        raise


def _explain(obstacles: dict[str, str]) -> str:
    causes = "; ".join(f"{name!r}: {reason}" for name, reason in obstacles.items())
    return f"Could not get {causes}. {WAYS_TO_A_MODEL}"
