"""Settings that come from the environment."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    """The folder that holds all state: models, engines, journals and evaluations."""
    chosen = os.environ.get("SMALTI_HOME")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_data_path("smalti", False)


def text(name: str) -> str | None:
    """The variable `SMALTI_<name>`, or None where it is unset or blank."""
    return os.environ.get(f"SMALTI_{name}", "").strip() or None


def is_on(name: str) -> bool:
    return (text(name) or "").lower() in ("1", "true", "yes", "on")
