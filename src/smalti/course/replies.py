"""One reply of the model, and the files that record it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from smalti.agent import Extension
from smalti.agent.extension import Proceed, wrap
from smalti.calling import STRATEGIES, Reply
from smalti.calling.strategy import read
from smalti.course.files import Json, Outdir, timestamp
from smalti.course.mock import Mock
from smalti.course.model_config import Chosen
from smalti.errors import UnreadableReply
from smalti.events import Event, ReplyDiscarded
from smalti.messages import AssistantMessage, Message, SystemMessage, Usage, export_message, to_json
from smalti.models.base import Completion, OnText, Request
from smalti.tools import Facts, Tool, Workspace

_FAILURE_NOTICE = "模型输出无法解析。The model's output could not be read."


@dataclass
class Generated:
    message: AssistantMessage
    raw: str = ""
    usage: Usage = field(default_factory=Usage)
    error: Json | None = None
    planning: str = "none"
    plan: Json | None = None
    task_results: list[Json] | None = None

    @classmethod
    def failed(cls, why: str, raw: str, usage: Usage) -> "Generated":
        return cls(
            AssistantMessage(content=_FAILURE_NOTICE), raw, usage, {"type": "UnreadableReply", "message": why}
        )


class PromptKeeper(Extension):
    """Holds the latest request, for `outputs.save_prompt_text`."""

    text = ""

    async def around_model(self, request: Request, proceed: Proceed[Request, Completion]) -> Completion:
        turns = [f"[{m.role}]\n{m.view if m.role == 'tool' else m.content}" for m in request.messages]
        self.text = "\n\n".join([*turns, *([f"[tools]\n{to_json(request.tools)}"] if request.tools else ())])
        return await proceed(request)


class _Fragments(Extension):
    """The course runs a `tool_calls` fragment even in a sentence, where the core sees a quotation."""

    async def around_reply(self, facts: Facts, proceed: Proceed[Facts, Reply]) -> Reply:
        reply = await proceed(facts)
        found = re.search(r'"tool_calls"\s*:\s*\[\s*\{', reply.message.content)
        if not found or reply.message.tool_calls:
            return reply
        again = read(Completion(reply.message.content[found.start() :]), facts.tools)
        return replace(reply, message=again.message) if again.message.tool_calls else reply


def extensions_for(chosen: Chosen, earlier_calls: int = 0) -> list[Extension]:
    return [Mock(earlier_calls) if chosen.mode == "mock" else _Fragments()]


def instructions_in(messages: Sequence[Message]) -> str:
    return "\n\n".join(message.content for message in messages if message.role == "system")


async def one_reply(
    chosen: Chosen,
    messages: Sequence[Message],
    tools: Mapping[str, Tool],
    workspace: Workspace,
    keeper: PromptKeeper,
) -> Generated:
    """One step of the loop, with no tool run."""
    strategy = STRATEGIES[await chosen.model.find_calling()](tools, instructions_in(messages))
    turns = [SystemMessage(content=strategy.system_prompt), *(m for m in messages if m.role != "system")]
    discarded: list[Event] = []
    async with chosen.model.connect() as complete:

        async def kept(request: Request, on_text: OnText) -> Completion:
            return await keeper.around_model(request, lambda request: complete(request, on_text))

        core = partial(strategy.next_reply, complete=kept, emit=discarded.append)
        reply: Reply = await wrap(core, [e.around_reply for e in extensions_for(chosen)])(
            Facts(workspace, tools, turns)
        )
    written = sum(event.usage.completion_tokens for event in discarded if isinstance(event, ReplyDiscarded))
    usage = reply.usage + Usage(completion_tokens=written)
    if problem := problem_in(reply):
        return Generated.failed(str(problem), reply.raw, usage)
    return Generated(reply.message, reply.raw, usage)


def problem_in(reply: Reply) -> UnreadableReply | None:
    is_empty = not (reply.message.content or reply.message.tool_calls)
    return reply.problem or (UnreadableReply("The reply was empty.") if is_empty else None)


def recorded(
    generated: Generated,
    chosen: Chosen,
    tools: Mapping[str, Tool],
    out: Outdir,
    stem: str | None = None,
    prompt: str = "",
) -> Json:
    """Writes its files, and gives what `generate_ai_message` returns."""
    message, usage, is_live = export_message(generated.message), generated.usage, chosen.mode != "mock"
    counts = {"input": usage.prompt_tokens, "output": usage.completion_tokens}
    counts["total"] = sum(counts.values())
    outcome = {
        "status": "error" if generated.error else "success",
        "error": generated.error,
        "plan": generated.plan,
        "task_results": generated.task_results,
        "model_profile": chosen.profile,
        "schema_metadata": {
            **{f"{name}_token_count": count if is_live else None for name, count in counts.items()},
            "native_tools_applied": is_live and chosen.model.calling == "native",
            "fallback_to_prompt_injection": bool(chosen.fallback_reason),
            "fallback_reason": chosen.fallback_reason,
            "schema_text_chars": len(to_json([tool.schema for tool in tools.values()])),
            "available_tool_names": list(tools),
            "calling": chosen.model.calling if is_live else None,
        },
    }
    prefix = f"{stem}_" if stem else ""
    raw = {
        "mode": chosen.mode,
        "backend": chosen.backend,
        "model": chosen.model.name,
        "generated_at": timestamp(),
        "raw_text": generated.raw,
        "parsed_candidate": None
        if generated.error
        else {key: message[key] for key in ("content", "tool_calls")},
        "planning": generated.planning,
        "schema_passing": "native_tools" if chosen.wants_native else "prompt_injection",
    }
    out.write_json(raw_name := f"{prefix}raw_model_output.json", raw | outcome)
    out.write_json(message_name := f"{prefix}ai_message.json", message)
    if prompt:
        out.write(f"{prefix}prompt_text.txt", prompt)
    out.log(
        "llm_run_log.jsonl",
        mode=chosen.mode,
        status=outcome["status"],
        raw_output_path=out.path(raw_name),
        ai_message_path=out.path(message_name),
        error=generated.error,
        tool_call_count=len(generated.message.tool_calls),
    )
    return {"ai_message": message, **outcome}
