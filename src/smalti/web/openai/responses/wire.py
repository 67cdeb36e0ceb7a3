"""A request to `/v1/responses`. Fields that are not named here are ignored."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from smalti.web.limits import JsonObject
from smalti.web.openai.wire import (
    MOST_TOOLS,
    Attachment,
    Call,
    Called,
    ChatRequest,
    Function,
    Part,
    Picture,
    Sampling,
    Turn,
)


class Content(BaseModel):
    type: Literal["input_text", "output_text", "text", "refusal", "input_image", "input_file"]
    text: str = ""
    refusal: str = ""
    image_url: str | None = None
    filename: str | None = None
    file_data: str | None = None

    def as_part(self) -> Part:
        if self.type == "input_image":
            return Part(type="image_url", image_url=Picture(url=self.image_url or ""))
        if self.type == "input_file":
            return Part(type="file", file=Attachment(filename=self.filename, file_data=self.file_data))
        return Part(type="text", text=self.text or self.refusal)


class Said(BaseModel):
    type: Literal["message"] = "message"
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[Content]


class MadeCall(BaseModel):
    type: Literal["function_call", "custom_tool_call"]
    call_id: str
    name: str
    arguments: str = ""
    input: str = ""

    def as_call(self) -> Call:
        arguments = self.arguments if self.type == "function_call" else {"input": self.input}
        return Call(id=self.call_id, function=Called(name=self.name, arguments=arguments))


class CallResult(BaseModel):
    type: Literal["function_call_output", "custom_tool_call_output"]
    call_id: str
    output: str | list[Content]


class Reasoning(BaseModel):
    type: Literal["reasoning"]


class Reference(BaseModel):
    type: Literal["item_reference"]
    id: str


Item = Said | MadeCall | CallResult | Reasoning


class OfferedTool(Function):
    """OpenAI's hosted tools, such as `web_search`, are not here to be run."""

    type: Literal["function", "custom"]

    def for_chat(self) -> dict[str, Any]:
        return {"type": self.type, self.type: self.model_dump(exclude={"type"})}


class NarrowedChoice(BaseModel):
    type: Literal["allowed_tools"]
    mode: Literal["auto", "required"]
    tools: list[OfferedTool] = Field(max_length=MOST_TOOLS)


class Format(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonObject = Field(default_factory=dict, alias="schema")


class TextOptions(BaseModel):
    format: Format | None = None


class ResponseRequest(Sampling):
    model: str = Field(max_length=1000)
    input: str | list[Item | Reference] = ""
    instructions: str | None = None
    previous_response_id: str | None = None
    stream: bool | None = None
    store: bool | None = None
    tools: Annotated[list[OfferedTool], Field(max_length=MOST_TOOLS)] | None = None
    tool_choice: Literal["none", "auto", "required"] | OfferedTool | NarrowedChoice | None = None
    parallel_tool_calls: bool | None = None
    text: TextOptions | None = None
    max_output_tokens: Annotated[int, Field(ge=1)] | None = None
    background: Literal[False] | None = None
    conversation: None = None

    def as_chat(self, items: Sequence[Item]) -> ChatRequest:
        """`items` are the whole conversation, with what `input` only refers to."""
        wanted = self.text.format if self.text else None
        return ChatRequest.model_validate(
            {
                **self.model_dump(include={"model", "stream", "parallel_tool_calls", *Sampling.model_fields}),
                "messages": [Turn(role="system", content=self.instructions), *_turns(items)],
                "tools": [tool.for_chat() for tool in self.tools or ()],
                "tool_choice": self._choice_for_chat(),
                "max_tokens": self.max_output_tokens,
                "response_format": wanted
                and {"type": wanted.type, "json_schema": {"schema": wanted.json_schema}},
            }
        )

    def _choice_for_chat(self) -> object:
        if isinstance(choice := self.tool_choice, NarrowedChoice):
            tools = [tool.for_chat() for tool in choice.tools]
            return {"type": choice.type, "allowed_tools": {"mode": choice.mode, "tools": tools}}
        return choice.for_chat() if isinstance(choice, OfferedTool) else choice


def _turns(items: Sequence[Item]) -> list[Turn]:
    """A reply's text and its calls are separate items here, but one turn in a chat."""
    turns: list[Turn] = []
    for item in items:
        last = turns[-1] if turns and turns[-1].role == "assistant" else None
        if isinstance(item, CallResult):
            turns.append(Turn(role="tool", tool_call_id=item.call_id, content=_parts(item.output)))
        elif isinstance(item, Said) and item.role == "assistant" and last and last.tool_calls:
            last.content = _parts(item.content)
        elif isinstance(item, Said):
            turns.append(Turn(role=item.role, content=_parts(item.content), tool_calls=[]))
        elif isinstance(item, MadeCall) and last and last.tool_calls is not None:
            last.tool_calls.append(item.as_call())
        elif isinstance(item, MadeCall):
            turns.append(Turn(role="assistant", tool_calls=[item.as_call()]))
    return turns


def _parts(content: str | list[Content]) -> str | list[Part]:
    return content if isinstance(content, str) else [part.as_part() for part in content]
