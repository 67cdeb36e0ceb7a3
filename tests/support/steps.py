"""Scripted models that go by the conversation, not by a count, so that they also suit a resumed run."""

from smalti.messages import ToolCall
from smalti.models import ScriptedModel


def call(name, /, **args):
    return ToolCall(name=name, args=args)


def views(messages):
    return [message.view for message in messages if message.role == "tool"]


def following(decide, **options):
    return ScriptedModel([decide] * 1000, **options)


def in_turn(*replies):
    """The first reply, then the next after each reply that the conversation holds."""
    return following(lambda request: replies[sum(m.role == "assistant" for m in request.messages)])
