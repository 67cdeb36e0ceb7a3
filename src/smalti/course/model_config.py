"""`model.yaml` and `expert_models.yaml`, and the models that they name."""

import copy
import logging
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveInt, field_validator

from smalti import settings
from smalti.course.files import InputError, Json, PathLike, Section, beside, checked, read_yaml
from smalti.errors import ModelError, UsageError
from smalti.messages import Calling
from smalti.models import Model, ScriptedModel, TransformersModel, choose_model
from smalti.models.base import DEFAULT_WINDOW, MAX_REPLY_TOKENS
from smalti.models.catalogue import CATALOGUE
from smalti.models.choosing import first_to_be_had
from smalti.models.families import family_of

log = logging.getLogger(__name__)

Mode = Literal["mock", "prompt_json"]
_opened: dict[str, Model] = {}


class Source(Section):
    model_name_or_path: list[str] = Field(min_length=1)
    """The first that can be had is used."""
    backend: Literal[
        "auto",
        "transformers",
        "embedded",
        "gguf",
        "llama_cpp",
        "openai",
        "openai_compatible",
        "vllm",
        "ollama",
    ] = "auto"
    base_url: str | None = None
    tokenizer_name_or_path: str | None = None
    torch_dtype: str | None = None
    device_map: str | Json | None = None
    max_memory: dict[int | str, int | str] | None = None

    @field_validator("model_name_or_path", mode="before")
    @classmethod
    def _one_or_several(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names


class ExpertEntry(Source):
    model_id: str | None = None
    role: str = ""
    task_types: list[str] = Field(default_factory=list)


class _Experts(Section):
    expert_models: dict[str, ExpertEntry] = Field(default_factory=dict)


class _Runtime(Section):
    default_mode: Mode = "mock"


class _Generation(Section):
    max_new_tokens: PositiveInt = 1024
    do_sample: bool = False
    temperature: float = Field(default=0, ge=0)
    top_p: float = Field(default=1, gt=0, le=1)


class _Context(Section):
    max_input_tokens: PositiveInt = 4096


class _ToolCalling(Section):
    strategy: Literal["guided", "prompted"] | None = None


class _Outputs(Section):
    save_prompt_text: bool = False


class _File(Section):
    runtime: _Runtime = Field(default_factory=_Runtime)
    model: Json = Field(default_factory=dict)
    profiles: dict[Literal["small", "large"], Json] = Field(default_factory=dict)
    generation: _Generation = Field(default_factory=_Generation)
    context: _Context = Field(default_factory=_Context)
    tool_calling: _ToolCalling = Field(default_factory=_ToolCalling)
    outputs: _Outputs = Field(default_factory=_Outputs)


@dataclass(frozen=True)
class Chosen:
    model: Model
    mode: Mode
    profile: str
    wants_native: bool = False
    fallback_reason: str | None = None

    @property
    def backend(self) -> str:
        return "mock" if self.mode == "mock" else self.model.provider


class ModelConfig:
    def __init__(self, path: PathLike, mode: str | None = None) -> None:
        self.path = Path(path)
        self._read = checked(_File, read_yaml(path), path)
        self.mode: Mode = (
            checked(_Runtime, {"default_mode": mode}, "The mode").default_mode
            if mode
            else self._read.runtime.default_mode
        )
        self.saves_prompts = self._read.outputs.save_prompt_text
        self.generation = self._read.generation

    def choose(self, profile: str = "large", native: bool = False) -> Chosen:
        """It checks the model's path, and loads no weights."""
        is_mock = self.mode == "mock"
        model = self._fitted(_NoModel([])) if is_mock else self.open(self._source_of(profile), self.path)
        if profile == "small" and not self._read.profiles:
            log.warning("%s has no profiles, so small and large are both its one model.", self.path)
        if native and not is_mock and not _takes_native_tools(model):
            reason = (
                f"The chat template of {model.name} leaves tools out, so they stand in the system prompt."
            )
            log.warning("%s", reason)
            return Chosen(model, self.mode, profile, native, reason)
        model.calling = "native" if native else model.calling
        return Chosen(model, self.mode, profile, native)

    def open(self, source: Source, file: PathLike) -> Model:
        """A model that is loaded is used again."""
        key = _key_of(source, file)
        if key not in _opened:
            try:
                _opened[key] = _open(source, file)
            except (ModelError, UsageError) as error:
                raise ModelError(f"{file}: model_name_or_path: {error}") from error
        return self._fitted(_opened[key])

    def free_small(self) -> None:
        if self.mode != "mock" and (small := self._source_of("small")) != self._source_of("large"):
            _opened.pop(_key_of(small, self.path), None)

    def _source_of(self, profile: str) -> Source:
        own = next((keys for name, keys in self._read.profiles.items() if name == profile), {})
        # A profile that names another model does not keep the first one's tokenizer.
        base = self._read.model | ({"tokenizer_name_or_path": None} if "model_name_or_path" in own else {})
        return checked(Source, base | own, f"{self.path}: {f'profiles.{profile}' if own else 'model'}")

    def _fitted(self, shared: Model) -> Model:
        model, generation, most = copy.copy(shared), self.generation, self._read.context.max_input_tokens
        limit = shared.window or (DEFAULT_WINDOW if shared.provider == "llama.cpp" else None)
        window = most + min(MAX_REPLY_TOKENS, most // 3)  # the budget keeps a quarter for the reply
        model.window = min(window, limit or window)
        calling: Calling = "guided" if shared.calling == "guided" else "prompted"
        model.calling = self._read.tool_calling.strategy or calling
        if options := getattr(shared, "options", None):
            temperature = generation.temperature if generation.do_sample else 0
            chosen = {
                "max_tokens": generation.max_new_tokens,
                "temperature": temperature,
                "top_p": generation.top_p,
            }
            vars(model)["options"] = options | chosen
        return model


class _NoModel(ScriptedModel):
    """The mock answers in its place."""

    name = "mock"


def free_all() -> None:
    _opened.clear()


def experts_in(file: PathLike) -> dict[str, ExpertEntry]:
    return checked(_Experts, read_yaml(file), file).expert_models


def _key_of(source: Source, file: PathLike) -> str:
    fields = source.model_dump(include=set(Source.model_fields))
    return repr((Path(file).resolve().parent, fields, _names_in(source)))


def _names_in(source: Source) -> list[str]:
    """`$SMALTI_MODEL` stands for that setting, and for nothing where it is unset."""
    names = (
        settings.text(n.removeprefix("$SMALTI_")) if n.startswith("$SMALTI_") else n
        for n in source.model_name_or_path
    )
    return [name.strip() for name in names if name]


def _open(source: Source, file: PathLike) -> Model:
    if not (names := _names_in(source)):
        raise InputError(f"{file}: model_name_or_path names only settings that are not set.")
    if source.backend == "ollama":
        return choose_model(f"ollama:{names[0]}", source.base_url)
    if source.base_url or source.backend in ("openai", "openai_compatible", "vllm"):
        if not (base_url := source.base_url or settings.text("BASE_URL")):
            raise InputError(
                f"{file}: base_url should be the server's address, such as http://localhost:8000/v1."
            )
        return choose_model(names[0], base_url)
    failures = []
    for are_known, group in groupby(names, key=CATALOGUE.__contains__):
        for choices in [list(group)] if are_known else [[name] for name in group]:
            try:
                return first_to_be_had(choices) if are_known else _open_one(choices[0], source, file)
            except ModelError as error:
                if choices == [settings.text("MODEL")]:  # the user named it, so it is never replaced
                    raise
                failures.append(str(error))
    raise ModelError(" ".join(failures))


def _open_one(name: str, source: Source, file: PathLike) -> Model:
    if name == settings.text("MODEL") or name.startswith(("ollama:", "transformers:")):
        return choose_model(name)
    if not (path := beside(file, name)).exists():
        raise ModelError(
            f"There is no {path}. Download it there, or name a GGUF file or one of {', '.join(CATALOGUE)}."
        )
    if path.is_file() or source.backend not in ("auto", "transformers"):
        return choose_model(path, "")
    tokenizer = beside(file, source.tokenizer_name_or_path.strip()) if source.tokenizer_name_or_path else None
    return TransformersModel(
        path,
        dtype=source.torch_dtype,
        device_map=source.device_map,
        tokenizer=tokenizer,
        max_memory=source.max_memory,
    )


def _takes_native_tools(model: Model) -> bool:
    if isinstance(model, TransformersModel):
        return model.takes_tools
    return family_of(f"{model.name} {model.identity}").calling_on_servers == "native"
