"""The Markdown of a saved conversation, in the layout that the course's programs read."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from smalti.memory.layout import Kind
from smalti.memory.note import now

PlainMessage = Mapping[str, Any]
"""A message as `--json` prints it."""

_MEMORY_TOOLS = ("remember", "recall", "forget")
_INJECTED = re.compile(r"<memory(?: [^<>]*)?>|</memory>")
_HEADER = re.compile(r"\s*# (?:Conversation|Global) .*\n\s*- memory_id: .*\n(?:- \w+: .*\n)*")
_BOOKKEEPING = re.compile(
    r"(?m)^## (?P<name>Messages|Trace|Compression Report|Update Report)"
    r"\s+```json\s*\n(?P<json>(?:(?!```|## ).*\n)*)```"
    r"|^## Trace Summary\s*\n.*|^## (?:Final Answer(?: Summary)?|Key Facts|Message Summary|Open Issues)\s*$"
)


@dataclass(frozen=True)
class Conversation:
    id: str
    kind: Kind
    messages: list[dict[str, Any]]
    answer: str
    trace: Mapping[str, Any]

    @property
    def note_id(self) -> str:
        return f"mem_{self.kind}_{self.id}"

    def markdown(self, sections: Mapping[str, str] | None = None, **bullets: str) -> str:
        """Whole, unless other sections are given."""
        whole = {"Final Answer": self.answer, "Messages": fenced(self.messages), "Trace": fenced(self.trace)}
        facts = {
            "memory_id": self.note_id,
            "conversation_id": self.id,
            "created_or_updated_at": now().isoformat(),
        }
        parts = [
            f"# {self.kind.title()} {self.id}",
            "\n".join(f"- {name}: `{value}`" for name, value in (facts | bullets).items()),
            *(f"## {name}\n\n{text.strip()}".strip() for name, text in (sections or whole).items()),
        ]
        return ("\n\n".join(parts) + "\n").encode(errors="backslashreplace").decode()


def fenced(value: Any) -> str:
    return f"```json\n{json.dumps(value, ensure_ascii=False, indent=2)}\n```"


def without_memories(messages: Iterable[PlainMessage]) -> Iterator[dict[str, Any]]:
    """What was recalled is stored already. Saved again, it would nest, and outlive being forgotten."""
    for message in messages:
        content = message.get("content")
        if message.get("role") == "tool" and message.get("name") in _MEMORY_TOOLS:
            content = "[from memory]"
        elif message.get("role") == "system" and isinstance(content, str):
            marks = list(_INJECTED.finditer(content))  # a memory may itself hold such marks
            if len(marks) > 1:
                content = (content[: marks[0].start()].rstrip() + content[marks[-1].end() :]).strip()
        yield {**message, "content": content}


def spoken_turns(messages: Iterable[Any]) -> Iterator[tuple[str, str]]:
    for message in messages:
        if (
            isinstance(message, dict)
            and message.get("role") in ("user", "assistant")
            and message.get("content")
        ):
            yield message["role"].title(), str(message["content"])


def as_prose(text: str) -> str:
    """What is searched: of a saved conversation, what was said, without its JSON and its bookkeeping."""
    if not (header := _HEADER.match(text)):
        return text
    said: list[str] = []

    def take(section: re.Match[str]) -> str:
        try:
            messages = json.loads(section["json"]) if section["name"] == "Messages" else []
            said.extend(f"{who}: {content}" for who, content in spoken_turns(messages))
        except (ValueError, TypeError, RecursionError):
            return section[0]
        return ""

    rest = re.sub(r"\n{3,}", "\n\n", _BOOKKEEPING.sub(take, text[header.end() :])).strip()
    prose = "\n".join(said if said and rest in said[-1] else [*said, rest])
    return prose.encode(errors="replace").decode()
