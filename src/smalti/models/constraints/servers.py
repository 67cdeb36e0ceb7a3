"""The servers that Smalti knows, and the field in which each takes a constraint."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from smalti.errors import UsageError
from smalti.models.base import Request
from smalti.models.constraints.json_forms import form_of


@dataclass(frozen=True)
class ServerKind:
    name: str
    owner: str
    """What its list of models has as `owned_by`."""
    fields: Callable[[Request], dict[str, Any]]
    wider_window: str
    """How to give a model a larger window there."""
    takes_json: bool = False
    """True where it takes a JSON schema, and no grammar."""


def _as_grammar(request: Request) -> dict[str, Any]:
    return {"grammar": request.grammar}


def _as_structured_outputs(request: Request) -> dict[str, Any]:
    return {"structured_outputs": {"grammar": request.grammar}}


def _as_ebnf(request: Request) -> dict[str, Any]:
    return {"ebnf": request.grammar}


def _as_response_format(request: Request) -> dict[str, Any]:
    named = {"name": "reply", "schema": form_of(request).schema}
    return {"response_format": {"type": "json_schema", "json_schema": named}}


LLAMA_CPP = ServerKind("llama.cpp", "llamacpp", _as_grammar, "start llama-server with a higher --ctx-size")
OLLAMA = ServerKind(
    "Ollama", "library", _as_response_format, "use -m ollama:NAME, and raise SMALTI_CONTEXT", takes_json=True
)
KINDS = (
    LLAMA_CPP,
    OLLAMA,
    ServerKind("vLLM", "vllm", _as_structured_outputs, "start vLLM with a higher --max-model-len"),
    ServerKind("SGLang", "sglang", _as_ebnf, "start SGLang with a higher --context-length"),
    ServerKind(
        "LM Studio",
        "organization_owner",
        _as_response_format,
        "load it with a higher context length",
        takes_json=True,
    ),
)
KIND_NAMES = ", ".join(kind.name for kind in KINDS)


def kind_named(name: str) -> ServerKind:
    for kind in KINDS:
        if _letters(kind.name) == _letters(name):
            return kind
    raise UsageError(f"Smalti knows no server named {name!r}. It knows {KIND_NAMES}.")


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.lower()))
