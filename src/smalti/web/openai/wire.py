"""A request to `/v1/chat/completions`. Fields that are not named here are ignored."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, PositiveInt, model_validator

from smalti.web.limits import JsonObject

MOST_TOOLS = 128
_MOST_STOPS = 64
_FREE_TEXT = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}
NAME_PATTERN = r"^[A-Za-z0-9_.-]{1,128}$"


class Picture(BaseModel):
    url: str


class Sound(BaseModel):
    data: str
    format: Literal["wav", "mp3"]


class Attachment(BaseModel):
    filename: str | None = None
    file_data: str | None = None


class Part(BaseModel):
    type: Literal["text", "refusal", "image_url", "input_audio", "file"]
    text: str = ""
    refusal: str = ""
    image_url: Picture | None = None
    input_audio: Sound | None = None
    file: Attachment | None = None


class Called(BaseModel):
    name: str
    arguments: str | JsonObject = ""


class Call(BaseModel):
    id: str
    type: Literal["function"] = "function"
    function: Called


class CustomInput(BaseModel):
    name: str
    input: str = ""


class CustomCall(BaseModel):
    id: str
    type: Literal["custom"]
    custom: CustomInput

    @property
    def function(self) -> Called:
        return Called(name=self.custom.name, arguments={"input": self.custom.input})


class Turn(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[Part] | None = None
    tool_calls: list[Call | CustomCall] | None = None
    tool_call_id: str | None = None
    function_call: Called | None = None
    name: str | None = None

    @model_validator(mode="after")
    def _as_tools(self) -> "Turn":
        """The older `functions` had no ids, so a call's name serves as one."""
        if self.function_call and not self.tool_calls:
            self.tool_calls = [Call(id=self.function_call.name, function=self.function_call)]
        if self.role == "function":
            self.role, self.tool_call_id = "tool", self.name
        return self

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


class CustomTool(BaseModel):
    """It takes free text, which the model writes as the one argument of a function."""

    type: Literal["custom"]
    custom: Function

    @property
    def function(self) -> Function:
        return self.custom.model_copy(update={"parameters": _FREE_TEXT})


class AllowedTools(BaseModel):
    mode: Literal["auto", "required"]
    tools: list[OfferedTool | CustomTool] = Field(max_length=MOST_TOOLS)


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


class Sampling(BaseModel):
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    presence_penalty: Annotated[float, Field(ge=-2, le=2)] | None = None
    frequency_penalty: Annotated[float, Field(ge=-2, le=2)] | None = None
    seed: int | None = None


class ChatRequest(Sampling):
    model: str = Field(max_length=1000)
    messages: list[Turn] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    tools: Annotated[list[OfferedTool | CustomTool], Field(max_length=MOST_TOOLS)] | None = None
    tool_choice: Literal["none", "auto", "required"] | OfferedTool | CustomTool | NarrowedChoice | None = None
    functions: Annotated[list[Function], Field(max_length=MOST_TOOLS)] | None = None
    function_call: Literal["none", "auto"] | Function | None = None
    parallel_tool_calls: bool | None = None
    response_format: ResponseFormat | None = None
    max_tokens: PositiveInt | Literal[-1] | None = None
    """To local servers, -1 means no limit."""
    max_completion_tokens: PositiveInt | Literal[-1] | None = None
    stop: str | Annotated[list[str], Field(max_length=_MOST_STOPS)] | None = None
    n: Literal[1] | None = None

    @model_validator(mode="after")
    def _as_tools(self) -> "ChatRequest":
        if self.functions and self.tools:
            raise ValueError("give `tools` or the older `functions`, not both")
        if self.functions:
            self.tools = [OfferedTool(function=function) for function in self.functions]
            chosen, self.parallel_tool_calls = self.function_call, False
            self.tool_choice = OfferedTool(function=chosen) if isinstance(chosen, Function) else chosen
        return self

    @property
    def custom_tools(self) -> set[str]:
        return {tool.custom.name for tool in self.tools or () if isinstance(tool, CustomTool)}

    @property
    def sampling(self) -> dict[str, Any]:
        most = self.max_completion_tokens or self.max_tokens
        given = self.model_dump(include={*Sampling.model_fields}) | {
            "max_tokens": None if most == -1 else most,
            "stop": ([self.stop] if isinstance(self.stop, str) else self.stop) if self.stop else None,
        }
        return {name: value for name, value in given.items() if value is not None}

    @property
    def answer_schema(self) -> dict[str, Any] | None:
        wanted = self.response_format
        if not wanted or wanted.type == "text":
            return None
        return (wanted.json_schema and wanted.json_schema.json_schema) or {"type": "object"}
