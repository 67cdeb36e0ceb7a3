"""Runs of the default tools that must use up their scripted replies."""

import pytest

from smalti import Agent
from smalti.agent import allow_all
from smalti.models import ScriptedModel
from smalti.skills import toolset


@pytest.fixture
def ask(workspace):
    def ask(request, *replies, live=False, history=(), **options):
        model = ScriptedModel(replies)
        model.live = live
        agent = Agent(model, **{"tools": toolset(), "approve": allow_all} | options, workspace=workspace)
        stream = agent.stream(request, history=history)
        objections = [event.reason for event in stream if event.type == "reply_discarded"]
        result = stream.result
        assert (result.status, len(model.requests)) == ("success", len(replies))
        result.objections, result.prompts = objections, [r.messages[-1].content for r in model.requests]
        result.requests = model.requests
        return result

    return ask
