"""A request to `/v1/chat/completions`. Fields that are not named here are ignored."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, PositiveInt

from smalti.web.limits import JsonObject

MOST_TOOLS = 128
NAME_PATTERN = r"^[A-Za-z0-9_.-]{1,128}$"


class Picture(BaseModel):
    url: str


class Sound(BaseModel):
    data: str
    format: Literal["wav", "mp3"]


class Part(BaseModel):
    type: Literal["text", "refusal", "image_url", "input_audio"]
    text: str = ""
    refusal: str = ""
    image_url: Picture | None = None
    input_audio: Sound | None = None


class Called(BaseModel):
    name: str
    arguments: str | JsonObject = ""


class Call(BaseModel):
    id: str
    type: Literal["function"] = "function"
    function: Called


class Turn(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[Part] | None = None
    tool_calls: list[Call] | None = None
    tool_call_id: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(filter(None, (part.text or part.refusal for part in self.content)))
        return self.content or ""


class Function(BaseModel):
    name: str = Field(pattern=NAME_PATTERN)
    description: str | None = None
    parameters: JsonObject | None = None


class OfferedTool(BaseModel):
    type: Literal["function"] = "function"
    function: Function


class AllowedTools(BaseModel):
    mode: Literal["auto", "required"]
    tools: list[OfferedTool] = Field(max_length=MOST_TOOLS)


class NarrowedChoice(BaseModel):
    type: Literal["allowed_tools"]
    allowed_tools: AllowedTools


class NamedSchema(BaseModel):
    json_schema: JsonObject = Field(default_factory=dict, alias="schema")


class ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: NamedSchema | None = None


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    model: str = Field(max_length=1000)
    messages: list[Turn] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    tools: Annotated[list[OfferedTool], Field(max_length=MOST_TOOLS)] | None = None
    tool_choice: Literal["none", "auto", "required"] | OfferedTool | NarrowedChoice | None = None
    parallel_tool_calls: bool | None = None
    response_format: ResponseFormat | None = None
    max_tokens: PositiveInt | None = None
    max_completion_tokens: PositiveInt | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    seed: int | None = None
    stop: str | Annotated[list[str], Field(max_length=4)] | None = None
    n: Literal[1] | None = None

    @property
    def sampling(self) -> dict[str, Any]:
        given = self.model_dump(include={"temperature", "top_p", "seed"}) | {
            "max_tokens": self.max_completion_tokens or self.max_tokens,
            "stop": ([self.stop] if isinstance(self.stop, str) else self.stop) if self.stop else None,
        }
        return {name: value for name, value in given.items() if value is not None}

    @property
    def answer_schema(self) -> dict[str, Any] | None:
        wanted = self.response_format
        if not wanted or wanted.type == "text":
            return None
        return (wanted.json_schema and wanted.json_schema.json_schema) or {"type": "object"}
