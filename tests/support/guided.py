"""A guided run that must use up its scripted replies, with its objections and grammars on the result."""

from smalti import Agent
from smalti.agent import allow_all
from smalti.models import ScriptedModel


def run_guided(workspace, request, replies, tools):
    model = ScriptedModel(replies)
    stream = Agent(model, tools, workspace=workspace, calling="guided", approve=allow_all).stream(request)
    events = list(stream)
    result = stream.result
    assert (result.status, len(model.requests)) == ("success", len(replies))
    assert "".join(event.text for event in events if event.type == "text_delta") == result.answer
    result.objections = [event.reason for event in events if event.type == "reply_discarded"]
    result.grammars = [request.grammar for request in model.requests]
    return result
