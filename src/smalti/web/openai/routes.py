"""`/v1/models` and `/v1/chat/completions`"""

import time
from collections.abc import AsyncIterator
from pathlib import PurePath
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response

from smalti.messages import ToolCall, Usage, to_json
from smalti.models.chat_wire import encode_call
from smalti.web.failures import HttpError, Json, NotFound, error_body
from smalti.web.openai.completion import AGENT
from smalti.web.openai.running import Running, start
from smalti.web.openai.wire import ChatRequest
from smalti.web.service import KEEP_ALIVE, EventStream, Served

_STARTED = int(time.time())

router = APIRouter(tags=["OpenAI"])


@router.get("/models")
async def list_models(service: Served) -> dict[str, Any]:
    """`smalti` is the whole agent, and the other is the bare model."""
    model = service.site.defaults.model
    names = dict.fromkeys([AGENT, PurePath(model).stem if model.lower().endswith(".gguf") else model])
    described = [{"id": name, "object": "model", "created": _STARTED, "owned_by": "smalti"} for name in names]
    return {"object": "list", "data": described}


@router.get("/models/{model:path}")
async def get_model(model: str, service: Served) -> dict[str, Any]:
    for described in (await list_models(service))["data"]:
        if described["id"] == model:
            return dict(described)
    raise NotFound("There is no such model. /v1/models lists them.")


@router.post("/chat/completions", responses={200: {"content": {EventStream.media_type: {}}}})
async def create_chat_completion(asked: ChatRequest, request: Request, service: Served) -> Response:
    """With `tools`, calls to them come back. Without, `smalti` is the agent, and any other name the model."""
    running = await start(asked, request, service)
    about = {"id": f"chatcmpl-{running.run.result.run_id}", "created": int(time.time()), "model": asked.model}
    if asked.stream:
        return EventStream(_chunks(running, about | {"object": "chat.completion.chunk"}))
    ending = running.ending
    message: dict[str, Any] = {"role": "assistant", "content": ending.text, "refusal": None}
    if calls := [_encoded(call, asked) for call in ending.calls]:
        made = {"function_call": calls[0]["function"]} if asked.functions else {"tool_calls": calls}
        message |= {"content": ending.text or None, **made}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": _reason(running)}
    whole = {"object": "chat.completion", "choices": [choice], "usage": _usage(running.run.result.usage)}
    return Json(about | whole | running.trust)


async def _chunks(running: Running, about: dict[str, Any]) -> AsyncIterator[str]:
    asked = running.asked
    with_usage = bool(asked.stream_options and asked.stream_options.include_usage)

    def chunk(reason: str | None = None, **delta: Any) -> str:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}
        trust = running.trust if reason else {}
        return _event(about | {"choices": [choice]} | trust | ({"usage": None} if with_usage else {}))

    yield chunk(role="assistant", content="")
    try:
        async for text in running.texts():
            yield chunk(content=text) if text else KEEP_ALIVE
    except HttpError as error:
        yield _event(error_body(error))
        return
    for index, call in enumerate(_encoded(call, asked) for call in running.ending.calls):
        yield (
            chunk(function_call=call["function"])
            if asked.functions
            else chunk(tool_calls=[{"index": index, **call}])
        )
    yield chunk(_reason(running))
    if with_usage:
        yield _event(about | {"choices": [], "usage": _usage(running.run.result.usage)})
    yield "data: [DONE]\n\n"


def _encoded(call: ToolCall, asked: ChatRequest) -> dict[str, Any]:
    if call.name in asked.custom_tools:
        return {"id": call.id, "type": "custom", "custom": {"name": call.name, "input": call.args["input"]}}
    return encode_call(call)


def _reason(running: Running) -> str:
    return "function_call" if running.ending.calls and running.asked.functions else running.ending.reason


def _event(data: dict[str, Any]) -> str:
    return f"data: {to_json(data)}\n\n"


def _usage(usage: Usage) -> dict[str, Any]:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }
