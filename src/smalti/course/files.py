"""Reads the course's configs and inputs, and writes its result files."""

import json
import os
import time
from pathlib import Path
from typing import Any, Literal, TypeVar, get_origin

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator

from smalti.errors import SmaltiError, ToolError
from smalti.files.replacing import replacing
from smalti.files.text import open_text
from smalti.memory.note import now
from smalti.messages import to_json
from smalti.text.language import fold

T = TypeVar("T")
PathLike = str | os.PathLike[str]
Json = dict[str, Any]


class InputError(SmaltiError, ValueError):
    """A config or an input cannot be used."""


class Section(BaseModel):
    """Part of a config or an input. Unknown keys are ignored."""

    model_config = ConfigDict(defer_build=True, protected_namespaces=())

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, given: Any) -> Any:
        """A key with no value counts as left out, and a keyword may be in any letter case."""
        if not isinstance(given, dict):
            return given
        keywords = {
            name for name, field in cls.model_fields.items() if get_origin(field.annotation) is Literal
        }
        return {
            key: fold(value).strip() if key in keywords and isinstance(value, str) else value
            for key, value in given.items()
            if value is not None
        }


def read_text(path: PathLike) -> str:
    try:
        with open_text(Path(path)) as text:
            return text.read()
    except FileNotFoundError:
        raise FileNotFoundError(f"There is no file {os.path.normpath(Path(path).absolute())}.") from None
    except (OSError, ToolError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def read_json(path: PathLike) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not a number")

    text = read_text(path)
    try:
        return json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}.") from None


def read_yaml(path: PathLike) -> Any:
    import yaml

    text = read_text(path)
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not YAML: {error}.") from None


def checked(kind: type[T], value: Any, source: PathLike) -> T:
    """An error names the file, the key and what was expected."""
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"])) or "the top level"
        expected = problem["msg"].removeprefix("Value error, ").split(" or instance of")[0]
        given = "" if problem["type"] in ("missing", "value_error") else f", not {problem['input']!r:.60}"
        raise InputError(f"{source}: {key}: {expected}{given}.") from None


def beside(file: PathLike, written: str) -> Path:
    """A path inside a file is from that file's folder."""
    return Path(
        os.path.normpath(Path(file).absolute().parent / Path(written.replace("\\", "/")).expanduser())
    )


def timestamp() -> str:
    return now().isoformat()


def milliseconds_since(started: float) -> float:
    return round((time.perf_counter() - started) * 1000, 3)


class Outdir:
    """Without a folder, it writes nothing."""

    def __init__(self, folder: PathLike | None) -> None:
        self.folder = None if folder is None else Path(folder).expanduser().resolve()
        if self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)
            if not os.access(self.folder, os.W_OK):
                raise PermissionError(f"The output folder {self.folder} is read-only.")

    def path(self, name: str) -> str | None:
        return str(self.folder / name) if self.folder else None

    def below(self, name: str) -> "Outdir":
        return Outdir(self.path(name))

    def write(self, name: str, text: str) -> None:
        if self.folder:
            with replacing(self.folder / name) as draft:
                draft.write_bytes(text.encode(errors="backslashreplace"))

    def write_json(self, name: str, value: Any) -> None:
        self.write(name, to_json(value, indent=2) + "\n")

    def remove(self, *patterns: str) -> None:
        for file in [file for pattern in patterns if self.folder for file in self.folder.glob(pattern)]:
            file.unlink()

    def log(self, name: str, /, **fields: Any) -> None:
        if self.folder:
            with (self.folder / name).open("ab") as file:
                file.write(f"{to_json({'timestamp': timestamp(), **fields})}\n".encode())
