import asyncio

from smalti.messages import UserMessage
from smalti.tools import Facts, Tool, Workspace, execute


def facts_for(workspace, functions, request=None):
    tools = {tool.name: tool for tool in map(Tool, functions)}
    return Facts(Workspace(workspace), tools, [UserMessage(content=request)] if request else [])


def call(function, workspace, args, request=None):
    """The message that one call gives, through repair and validation."""
    facts = facts_for(workspace, [function], request)
    return asyncio.run(execute("id", next(iter(facts.tools)), args, facts))


def output(function, workspace, **args):
    result = call(function, workspace, args).result
    assert result.error is None
    return result.output


def error(function, workspace, **args):
    result = call(function, workspace, args).result
    assert (result.status, result.output) == ("error", None)
    return result.error
