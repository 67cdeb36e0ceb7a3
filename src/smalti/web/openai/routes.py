"""`/v1/models` and `/v1/chat/completions`"""

import asyncio
import time
from collections.abc import AsyncIterator
from functools import partial
from pathlib import PurePath
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response

from smalti.concurrency import off_loop
from smalti.events import TextDelta
from smalti.messages import Usage, new_run_id, to_json
from smalti.models.chat_wire import encode_call
from smalti.web.failures import HttpError, Json, NotFound, error_body
from smalti.web.live import LiveRun
from smalti.web.openai.completion import AGENT, ChatCompletion
from smalti.web.openai.settled_text import HOLD_SECONDS, SettledText
from smalti.web.openai.wire import ChatRequest
from smalti.web.service import KEEP_ALIVE, EventStream, Served

_SECONDS_BEFORE_HEADERS = 10
"""For so long, a failure can still be told by the response's status."""
_STARTED = int(time.time())
_watchers: set["asyncio.Task[None]"] = set()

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
    completion = await off_loop(partial(ChatCompletion, asked, service.site))
    run_id = new_run_id()
    run = service.runs.start(run_id, partial(completion.run, run_id))
    _stop_on_disconnect(request, run)
    await run.begun()
    about = {"id": f"chatcmpl-{run_id}", "created": int(time.time()), "model": asked.model}
    if asked.stream:
        await _first_sign_of_life(run)
        if run.task.done():
            completion.ending_of(run)
        return EventStream(_chunks(completion, run, asked, about | {"object": "chat.completion.chunk"}))
    await run.ended()
    ending = completion.ending_of(run)
    message: dict[str, Any] = {"role": "assistant", "content": ending.text, "refusal": None}
    if ending.calls:
        message |= {"content": ending.text or None, "tool_calls": list(map(encode_call, ending.calls))}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": ending.reason}
    whole = {"object": "chat.completion", "choices": [choice], "usage": _usage(run.result.usage)}
    return Json(about | whole | completion.trust_in(run.result))


def _stop_on_disconnect(request: Request, run: LiveRun) -> None:
    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        run.task.cancel()

    _watchers.add(watcher := asyncio.create_task(watch()))
    watcher.add_done_callback(_watchers.discard)
    run.task.add_done_callback(lambda _: watcher.cancel())


async def _first_sign_of_life(run: LiveRun) -> None:
    deadline = time.monotonic() + _SECONDS_BEFORE_HEADERS
    async for new in run.follow(HOLD_SECONDS):
        if any(isinstance(event, TextDelta) for event in new) or time.monotonic() > deadline:
            return


async def _chunks(
    completion: ChatCompletion, run: LiveRun, asked: ChatRequest, about: dict[str, Any]
) -> AsyncIterator[str]:
    with_usage = bool(asked.stream_options and asked.stream_options.include_usage)

    def chunk(reason: str | None = None, **delta: Any) -> str:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}
        trust = completion.trust_in(run.result) if reason else {}
        return _event(about | {"choices": [choice]} | trust | ({"usage": None} if with_usage else {}))

    yield chunk(role="assistant", content="")
    text = SettledText()
    async for new in run.follow(HOLD_SECONDS):
        for event in new:
            text.add(event)
        if not asked.answer_schema and (
            ready := text.ready()
        ):  # JSON is sent only once it is known to be valid
            yield chunk(content=ready)
        elif not new:
            yield KEEP_ALIVE
    try:
        ending = completion.ending_of(run)
    except HttpError as error:
        yield _event(error_body(error))
        return
    if rest := text.rest_of(ending.text):
        yield chunk(content=rest)
    for index, call in enumerate(map(encode_call, ending.calls)):
        yield chunk(tool_calls=[{"index": index, **call}])
    yield chunk(ending.reason)
    if with_usage:
        yield _event(about | {"choices": [], "usage": _usage(run.result.usage)})
    yield "data: [DONE]\n\n"


def _event(data: dict[str, Any]) -> str:
    return f"data: {to_json(data)}\n\n"


def _usage(usage: Usage) -> dict[str, Any]:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }
