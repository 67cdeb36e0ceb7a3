"""Follows a tool that has staged changes with the call that makes them. The model is not asked."""

from smalti.agent.extension import Extension, Proceed
from smalti.calling import Reply
from smalti.checks.grounds import APPLY, results_of
from smalti.messages import AssistantMessage, ToolCall
from smalti.tools import Facts


class Applying(Extension):
    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        if APPLY not in facts.tools or facts.messages[-1].role != "tool":
            return await proceed(facts)
        outputs = (message.result.output or {} for message in results_of(facts)[-len(facts.steps[-1]) :])
        calls = [ToolCall(name=APPLY, args={"staged": own["staged"]}) for own in outputs if _has_staged(own)]
        return Reply(AssistantMessage(tool_calls=calls)) if calls else await proceed(facts)


def _has_staged(output: dict[str, object]) -> bool:
    return isinstance(output.get("staged"), str) and "paths" in output
