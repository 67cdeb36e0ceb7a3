"""Settings. The environment comes first, then `.env` in the current folder, then the user's `config.toml`."""

import logging
import os
import sys
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, overload

import platformdirs

from smalti.errors import ToolError, UsageError
from smalti.text.decoding import open_bytes_as_text

log = logging.getLogger(__name__)

CONFIG_VERSION = 1
WHOLE_NUMBERS = (
    *("MAX_STEPS", "TOOL_TIMEOUT", "RECALL_TOKENS"),
    *("THREADS", "CONTEXT", "REPLY_TOKENS", "IDLE_SECONDS", "MEMORY_GB"),
    *("PREFIXES_MB", "DRAFT_TOKENS", "SLOTS"),
)
_OF_ANY_SOURCE = (
    *("MODEL", "BASE_URL", "SERVER", "API_KEY", "SMALL_MODEL", "LARGE_MODEL", "DTYPE", "DEVICE_MAP"),
    *("TOOLSET", "CALLING", "EMBEDDER", "SEARXNG_URL", "OTEL"),
    *WHOLE_NUMBERS,
)
_OF_THE_USER_ALONE = (
    "SANDBOX",
    "UNISOLATED",
    "PRIVATE_HOSTS",
    "MEMORY_FOLDER",
    "REVIEW_MEMORY",
    "MODELSCOPE",
    "ENGINE",
    "ENGINE_RELEASES",
)
"""These lower a wall, and a `.env` may have come with someone else's folder."""
_OF_THIS_MACHINE = ("THREADS", "SLOTS", "MEMORY_GB", "DEVICE_MAP")
_LARGEST_FILE = 1_000_000


def home() -> Path:
    """The folder that holds all state: models, engines, journals and evaluations."""
    chosen = os.environ.get("SMALTI_HOME")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_data_path("smalti", False)


def config_path() -> Path:
    return Path(os.environ.get("SMALTI_CONFIG") or home() / "config.toml").expanduser()


def text(name: str) -> str | None:
    """The setting `SMALTI_<name>`, or None where it is unset or blank."""
    variable = f"SMALTI_{name}"
    return (
        os.environ.get(variable, "").strip()
        or (_read(Path(".env"), _parse_dotenv).get(variable) or "").strip()
        or str(config().get(name.lower(), "")).strip()
        or None
    )


def for_other_machines() -> dict[str, str]:
    """The settings in force, as variables. Those that lower a wall stay each machine's own."""
    return {
        f"SMALTI_{name}": value
        for name in _OF_ANY_SOURCE
        if name not in _OF_THIS_MACHINE and (value := text(name))
    }


def is_on(name: str) -> bool:
    return (text(name) or "").lower() in ("1", "true", "yes", "on")


@overload
def whole_number(name: str) -> int | None: ...
@overload
def whole_number(name: str, default: int) -> int: ...
def whole_number(name: str, default: int | None = None) -> int | None:
    value = text(name)
    if value and not value.isdecimal():
        raise UsageError(f"SMALTI_{name} must be a whole number, not {value!r}.")
    return int(value) if value else default


def config() -> Mapping[str, Any]:
    if os.environ.get("SMALTI_CONFIG") and not config_path().is_file():
        raise UsageError(f"SMALTI_CONFIG names {config_path()}, and there is no such file.")
    return _read(config_path(), _parse_config)


_Parser = Callable[[str, Path], Mapping[str, Any]]


def _read(path: Path, parse: _Parser) -> Mapping[str, Any]:
    try:
        if not path.is_file():  # `.env` is also a common name for a virtual environment
            return {}
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
        if len(data) > _LARGEST_FILE:
            raise ValueError("it is over 1 MB")
        return _parsed(data, path.absolute(), parse)
    except (OSError, ToolError, ValueError, RecursionError) as error:
        raise UsageError(f"Cannot read the settings in {path.absolute()}: {error}") from error


@lru_cache(maxsize=4)
def _parsed(data: bytes, path: Path, parse: _Parser) -> Mapping[str, Any]:
    return parse(open_bytes_as_text(data, path.name).read(), path) if data else {}


def _parse_dotenv(content: str, path: Path) -> Mapping[str, Any]:
    from io import StringIO

    from dotenv import dotenv_values

    # Without interpolation, which would let a file put any variable of the user's into a URL.
    values = {
        key.upper(): value
        for key, value in dotenv_values(stream=StringIO(content), interpolate=False).items()
    }
    allowed = {f"SMALTI_{name}" for name in _OF_ANY_SOURCE}
    for name in sorted(name for name in values.keys() - allowed if name.startswith("SMALTI_")):
        log.warning("%s in %s is ignored. It is unknown, or must be set in the environment.", name, path)
    return {name: value for name, value in values.items() if name in allowed}


def parse_toml(content: str) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        from tomllib import loads
    else:
        from tomli import loads

    return loads(content)


def _parse_config(content: str, path: Path) -> Mapping[str, Any]:
    written = parse_toml(content)
    values = {key.lower().replace("-", "_").removeprefix("smalti_"): value for key, value in written.items()}
    if str(version := values.pop("version", CONFIG_VERSION)) != str(CONFIG_VERSION):
        raise ValueError(f"it has format {version}, which needs a newer Smalti. Upgrade to use it.")
    known = {name.lower() for name in (*_OF_ANY_SOURCE, *_OF_THE_USER_ALONE)}
    for name, value in values.items():
        if name in known and isinstance(value, dict | list):
            raise ValueError(f"{name} takes one value, not a table or a list")
        if name not in known and name != "experts":
            log.warning("%s in %s is ignored: there is no such setting.", name, path)
    return values
