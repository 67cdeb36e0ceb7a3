"""Backends: the embedded engine, OpenAI-compatible servers, and a scripted model for tests."""

from smalti.models.base import Complete, Completion, Model, OnText, Request, WrittenCall
from smalti.models.choosing import choose_model
from smalti.models.embedded import EmbeddedModel
from smalti.models.openai_compatible import OpenAICompatible
from smalti.models.scripted import ScriptedModel

__all__ = [
    "Complete",
    "Completion",
    "EmbeddedModel",
    "Model",
    "OnText",
    "OpenAICompatible",
    "Request",
    "ScriptedModel",
    "WrittenCall",
    "choose_model",
]
