"""`/v1/responses`"""

import time
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response

from smalti.messages import ToolCall, to_json
from smalti.web.failures import HttpError, Json
from smalti.web.openai.responses.kept import KeptResponses
from smalti.web.openai.responses.wire import Item, ResponseRequest
from smalti.web.openai.running import Running, start
from smalti.web.service import KEEP_ALIVE, EventStream, Served

Described = dict[str, Any]
Event = tuple[str, Described]

router = APIRouter(tags=["OpenAI"])


@router.post("/responses", responses={200: {"content": {EventStream.media_type: {}}}})
async def create_response(asked: ResponseRequest, request: Request, service: Served) -> Response:
    """As a chat completion is answered, in the shape of the Responses API."""
    kept: KeptResponses = request.app.state.responses
    items = kept.items_of(asked)
    answering = _Answering(asked, items, await start(asked.as_chat(items), request, service), kept)
    if asked.stream:
        return EventStream(_numbered(answering.events()))
    return Json(answering.finished(answering.running.ending.text))


@dataclass(frozen=True)
class _Answering:
    asked: ResponseRequest
    items: Sequence[Item]
    running: Running
    kept: KeptResponses
    created_at: int = field(default_factory=lambda: int(time.time()))

    def finished(self, text: str) -> Described:
        ending, usage = self.running.ending, self.running.run.result.usage
        is_whole = ending.reason != "length"
        status = "completed" if is_whole else "incomplete"
        said = [self._message(status, [_text_part(text)])] if text or not ending.calls else []
        output = [*said, *map(self._call, ending.calls)]
        if self.asked.store is not False:
            self.kept.keep(self._id("resp"), self.items, output)
        counts = {
            "input_tokens": usage.prompt_tokens,
            "input_tokens_details": {"cached_tokens": usage.cached_tokens, "cache_write_tokens": 0},
            "output_tokens": usage.completion_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        }
        why = None if is_whole else {"reason": "max_output_tokens"}
        return self._response(
            status, output=output, usage=counts, incomplete_details=why, **self.running.trust
        )

    async def events(self) -> AsyncIterator[Event | None]:
        """None stands for a silent second."""
        for name in ("created", "in_progress"):
            yield name, {"response": self._response("in_progress")}
        pieces: list[str] = []
        try:
            async for text in self.running.texts():
                for event in self._opening() if text and not pieces else ():
                    yield event
                pieces += [text] if text else []
                yield ("output_text.delta", self._in_the_text(delta=text, logprobs=[])) if text else None
        except HttpError as error:
            failed = self._response("failed", error={"code": "server_error", "message": str(error)})
            yield "failed", {"response": failed}
            return
        response = self.finished("".join(pieces))
        for index, item in enumerate(response["output"]):
            is_said = item["type"] == "message"
            for event in self._closing(item, bool(pieces)) if is_said else _call_events(item, index):
                yield event
            yield "output_item.done", {"output_index": index, "item": item}
        yield response["status"], {"response": response}

    def _opening(self) -> Iterator[Event]:
        yield "output_item.added", {"output_index": 0, "item": self._message("in_progress", [])}
        yield "content_part.added", self._in_the_text(part=_text_part(""))

    def _closing(self, message: Described, is_open: bool) -> Iterator[Event]:
        yield from () if is_open else self._opening()
        (part,) = message["content"]
        yield "output_text.done", self._in_the_text(text=part["text"], logprobs=[])
        yield "content_part.done", self._in_the_text(part=part)

    def _in_the_text(self, **fields: Any) -> Described:
        return {"item_id": self._id("msg"), "output_index": 0, "content_index": 0, **fields}

    def _response(self, status: str, **fields: Any) -> Described:
        asked = self.asked
        echoed = asked.model_dump(exclude={"input", "stream", "text", "background", "conversation", "seed"})
        return echoed | {
            "id": self._id("resp"),
            "object": "response",
            "created_at": self.created_at,
            "status": status,
            "tools": echoed["tools"] or [],
            "tool_choice": echoed["tool_choice"] or "auto",
            "parallel_tool_calls": asked.parallel_tool_calls is not False,
            "output": [],
            **dict.fromkeys(("error", "incomplete_details", "usage")),
            **fields,
        }

    def _message(self, status: str, content: list[Described]) -> Described:
        return {
            "id": self._id("msg"),
            "type": "message",
            "role": "assistant",
            "status": status,
            "content": content,
        }

    def _call(self, call: ToolCall) -> Described:
        item = {"id": f"fc_{call.id}", "call_id": call.id, "name": call.name, "status": "completed"}
        if call.name in self.running.asked.custom_tools:
            return item | {"type": "custom_tool_call", "input": call.args["input"]}
        return item | {"type": "function_call", "arguments": to_json(call.args)}

    def _id(self, kind: str) -> str:
        return f"{kind}_{self.running.run.result.run_id}"


def _call_events(call: Described, index: int) -> Iterator[Event]:
    """A call comes whole, since it is handed back only once it meets its schema."""
    key = "arguments" if "arguments" in call else "input"
    where = {"item_id": call["id"], "output_index": index}
    yield "output_item.added", {"output_index": index, "item": call | {key: "", "status": "in_progress"}}
    yield f"{call['type']}_{key}.delta", where | {"delta": call[key]}
    yield f"{call['type']}_{key}.done", where | {"name": call["name"], key: call[key]}


def _text_part(text: str) -> Described:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


async def _numbered(events: AsyncIterator[Event | None]) -> AsyncIterator[str]:
    numbers = count()
    async for event in events:
        if event is None:
            yield KEEP_ALIVE
        else:
            data = {"type": f"response.{event[0]}", "sequence_number": next(numbers), **event[1]}
            yield f"event: {data['type']}\ndata: {to_json(data)}\n\n"
