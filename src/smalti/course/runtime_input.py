"""B1's input: a request, its later turns, and the prompts and memories that go with it."""

import html
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from smalti.course.b5 import RetrievalMode
from smalti.course.files import Json, PathLike, Section, beside, read_text

_Text = Annotated[str, Field(pattern=r"\S")]


class _Turn(Section):
    user_input: _Text


class _Switch(Section):
    after_user_turn: NonNegativeInt
    prompt_path: str | None = None
    prompt_text: str | None = None

    @model_validator(mode="after")
    def _has_a_prompt(self) -> "_Switch":
        if not (self.prompt_path or self.prompt_text):
            raise ValueError("give prompt_path or prompt_text")
        return self


class FixturePaths(Section):
    selected_memory_path: str
    tools_schema_path: str
    ai_messages_path: str
    tool_messages_path: str


class RuntimeInput(Section):
    conversation_id: _Text
    user_input: _Text
    system_prompt_path: _Text
    toolset: _Text
    max_turns: PositiveInt
    save_memory: Literal["none", "conversation", "global"]
    selected_memory_ids: list[str] = Field(default_factory=list)
    use_global_memory: bool = False
    memory_retrieval_mode: RetrievalMode = "manual"
    memory_top_k: PositiveInt = 3
    execution_mode: Literal["integrated", "fixture"] = "integrated"
    fixtures: FixturePaths | None = None
    turns: list[_Turn] = Field(default_factory=list)
    prompt_switches: list[_Switch] = Field(default_factory=list)

    @model_validator(mode="after")
    def _is_a_whole_fixture(self) -> "RuntimeInput":
        if self.execution_mode == "fixture" and not (self.fixtures and self.save_memory == "none"):
            raise ValueError('fixture mode needs fixtures, and save_memory: "none"')
        return self

    @property
    def requests(self) -> list[str]:
        return [self.user_input, *(turn.user_input for turn in self.turns)]

    def prompts(self, file: PathLike) -> dict[int, str]:
        """Each by the user turn from which it applies. The first one's is 0."""
        prompts = {0: read_text(beside(file, self.system_prompt_path))}
        for switch in self.prompt_switches:
            prompts[switch.after_user_turn + 1] = switch.prompt_text or read_text(
                beside(file, switch.prompt_path or "")
            )
        return {turn: text.strip() for turn, text in prompts.items()}


def with_memories(prompt: str, selected_memory: Json) -> str:
    blocks = [
        f'<memory id="{html.escape(doc["memory_id"])}" type="{html.escape(doc["memory_type"])}">\n'
        f"{doc['content'].strip().replace('</memory>', '‹/memory>')}\n</memory>"
        for doc in selected_memory["selected_memory_docs"]
    ]
    return "\n\n".join([prompt, *blocks])
