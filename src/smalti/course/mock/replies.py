"""What the mock says, and how it routes."""

import re

from smalti.agent import Extension
from smalti.agent.extension import Proceed, RunContext
from smalti.agent.routing import DIFFICULT, EASY
from smalti.calling import Reply
from smalti.course.mock.calls import calls_for
from smalti.course.mock.plans import mock_steps
from smalti.course.skills import SKILLS
from smalti.errors import StopRun
from smalti.messages import (
    AssistantMessage,
    Message,
    ToolCall,
    ToolMessage,
    calls_in,
    export_message,
    request_index,
    to_json,
)
from smalti.text.language import language_of
from smalti.tools import Facts

_WORDING = {
    "en": (
        "[mock] No model was asked, and no tool was called, about: {}",
        "[mock] From the tools:",
        "{} failed: {}",
    ),
    "zh": (
        "[mock] 这是模拟回答，没有调用模型或工具。请求是：{}",
        "[mock] 工具的结果如下：",
        "{} 调用失败：{}",
    ),
}
_NEEDS_THOUGHT = re.compile(
    r"prove|puzzle|strategy|step by step|why|at least|fewest|证明|推理|策略|至少|最少|为什么|各有",
    re.IGNORECASE,
)
_LONGEST_EASY_REQUEST = 120


class Mock(Extension):
    def __init__(self, earlier_calls: int = 0, run: RunContext | None = None) -> None:
        """`earlier_calls` are those that the run's history no longer shows."""
        self._earlier_calls, self._run = earlier_calls, run

    def for_run(self, run: RunContext) -> Extension:
        return Mock(self._earlier_calls, run)

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        messages = self._run.result.messages if self._run else list(facts.messages)
        message = self._reply(messages, facts)
        return Reply(
            message, to_json({key: export_message(message)[key] for key in ("content", "tool_calls")})
        )

    def _reply(self, messages: list[Message], facts: Facts) -> AssistantMessage:
        start = request_index(messages)
        request = messages[start].content
        if self._run and self._run.agent.output_type:  # only the core's planner has one
            if self._run.run_id.endswith("..plan"):  # it would take the error for the user's text
                raise StopRun("invalid_output", "The mock cannot plan a failed step again.")
            return AssistantMessage(content=to_json({"steps": mock_steps(request)}))
        direct, heading, failed = _WORDING[language_of(request)]
        if results := [message for message in messages[start:] if isinstance(message, ToolMessage)]:
            lines = (
                failed.format(m.name, m.result.error.message) if m.result.error else f"{m.name}: {_shown(m)}"
                for m in results
            )
            return AssistantMessage(content="\n".join([heading, *lines]))
        if notes := [message.content for message in messages[start + 1 :] if message.role == "user"]:
            return AssistantMessage(content=f"[mock] {notes[-1]}")  # the report of a plan's steps
        made = self._earlier_calls or len(calls_in(messages))
        calls = [
            ToolCall(id=f"call_{number:03}", name=call.name, args=call.args)
            for number, call in enumerate(calls_for(request, facts.tools), made + 1)
        ]
        return AssistantMessage(content="" if calls else direct.format(request[:200]), tool_calls=calls)


def mock_label(request: str) -> str:
    is_hard = (
        len(calls_for(request, SKILLS)) > 1
        or len(request) > _LONGEST_EASY_REQUEST
        or _NEEDS_THOUGHT.search(request)
    )
    return DIFFICULT if is_hard else EASY


def _shown(message: ToolMessage) -> str:
    path = (message.result.output or {}).get("generated_file_path")
    return f"{message.view} ({path})" if path else message.view
