"""Backends: the embedded engine, OpenAI-compatible servers, Ollama, Transformers, and a scripted model."""

from smalti._compat.moved import keep_old_paths
from smalti.models.base import Complete, Completion, Model, OnText, Request, WrittenCall
from smalti.models.choosing import choose_model
from smalti.models.embedded import EmbeddedModel
from smalti.models.ollama import Ollama
from smalti.models.openai_compatible import OpenAICompatible
from smalti.models.scripted import ScriptedModel
from smalti.models.transformers_model import TransformersModel

__all__ = [
    "Complete",
    "Completion",
    "EmbeddedModel",
    "Model",
    "Ollama",
    "OnText",
    "OpenAICompatible",
    "Request",
    "ScriptedModel",
    "TransformersModel",
    "WrittenCall",
    "choose_model",
]

keep_old_paths(__name__)
