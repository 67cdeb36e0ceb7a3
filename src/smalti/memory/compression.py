"""Makes a long conversation's note short: by a model's summary, or by rules."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, Field

from smalti.calling.guided.grammar import write_json_grammar
from smalti.calling.guided.json_forms import OneValue
from smalti.calling.reader.literals import load_value
from smalti.calling.strategy import read
from smalti.errors import ModelError, SmaltiError
from smalti.memory import cues
from smalti.memory.transcripts import Conversation, fenced, spoken_turns
from smalti.messages import SystemMessage, UserMessage
from smalti.models.base import Request
from smalti.search.passages import sentences_of
from smalti.search.words import content_words
from smalti.system.concurrency import in_background
from smalti.text.language import language_of

if TYPE_CHECKING:
    from smalti.models.base import Model

log = logging.getLogger(__name__)

_MOST_FACTS = 5
_SHAPE = '{"summary": "...", "facts": ["..."], "open_issues": []}'
_INSTRUCTIONS = {
    "en": "Sum up the conversation in two sentences, and list the facts worth keeping and anything left "
    f"undone. Use only what it says. Reply with JSON alone: {_SHAPE}",
    "zh": f"用两句中文总结对话，列出值得记住的事实和未完成的事。只写对话里有的。只回复 JSON：{_SHAPE}",
}


@dataclass(frozen=True)
class Compression:
    """A note longer than `max_doc_chars` is compressed: by `model` if one is given, and else by rules."""

    max_doc_chars: int = 4000
    max_answer_chars: int = 600
    max_messages: int = 8
    max_message_chars: int = 260
    max_trace_chars: int = 600
    model: "Model | Callable[[], Model | None] | None" = None
    """A function is called only once a model is needed."""
    max_input_chars: int = 6000
    fallback_to_rule: bool = True


class _Summary(BaseModel):
    summary: str = Field(min_length=1)
    facts: list[str] = Field(max_length=_MOST_FACTS)
    open_issues: list[str] = Field(default_factory=list, max_length=3)


def compressed(conversation: Conversation, limits: Compression) -> str | None:
    """None where it is short enough as it is."""
    original_chars = len(conversation.markdown())
    if original_chars <= limits.max_doc_chars:
        return None
    method: Literal["llm", "rule"] = "rule"
    summary, failure = _by_rules(conversation), None
    try:
        if model := limits.model() if callable(limits.model) else limits.model:
            with in_background(_by_model(conversation, model, limits.max_input_chars)) as outcome:
                summary, method = outcome.result(), "llm"
    except (SmaltiError, OSError) as error:
        if not limits.fallback_to_rule:
            raise
        log.warning("The conversation is compressed by rules. %s", failure := str(error))

    def document(limits: Compression, saved_chars: int) -> str:
        report: dict[str, object] = {
            "method": method,
            "original_chars": original_chars,
            "saved_chars": saved_chars,
        }
        report |= {"compressed": True, "reason": "exceeds_max_doc_chars", "llm_error": failure}
        sections = _sections(conversation, summary, limits) | {"Compression Report": fenced(report)}
        return conversation.markdown(sections, compressed="true", compression_method=method)

    while (
        len(text := document(limits, original_chars)) > limits.max_doc_chars and limits.max_message_chars > 30
    ):
        sizes = ("max_answer_chars", "max_message_chars", "max_trace_chars")
        limits = replace(limits, **{name: getattr(limits, name) * 9 // 10 for name in sizes})
    return document(limits, len(document(limits, len(text))))


def _sections(conversation: Conversation, summary: _Summary, limits: Compression) -> dict[str, str]:
    def listed(items: list[str]) -> str:
        return "\n".join(f"- {_cut(' '.join(item.split()), limits.max_message_chars)}" for item in items)

    turns = list(dict.fromkeys(f"{who}: {said}" for who, said in spoken_turns(conversation.messages)))
    if len(turns) > limits.max_messages:  # the first says what it was all about
        turns = [turns[0], *turns[len(turns) - limits.max_messages + 1 :]]
    tools = Counter(str(m.get("name")) for m in conversation.messages if m.get("role") == "tool")
    figures = [
        f"{name}: {value}" for name, value in conversation.trace.items() if isinstance(value, str | int)
    ]
    return {
        "Final Answer Summary": _cut(summary.summary.strip(), limits.max_answer_chars),
        "Key Facts": listed(summary.facts),
        "Message Summary": listed(turns),
        "Trace Summary": _cut(
            "; ".join([*figures, *(f"{t} × {n}" for t, n in tools.items())]), limits.max_trace_chars
        ),
        "Open Issues": listed(summary.open_issues),
    }


def _by_rules(conversation: Conversation) -> _Summary:
    """The facts are the statements with the most words that no earlier one has. The user's count double."""
    sentences = {
        found[0]: {*content_words(found[0])}
        | ({f"{w} " for w in content_words(found[0])} if who == "User" else set())
        for who, said in spoken_turns(conversation.messages)
        for found in sentences_of(said[:5000])
        if not cues.ASKS.search(found[0])
    }
    chosen: set[str] = set()
    known = {*content_words(conversation.answer[:200])}
    for _ in range(_MOST_FACTS):
        best = max(sentences, key=lambda sentence: len(sentences[sentence] - known), default=None)
        if best and sentences[best] - known:
            chosen.add(best)
            known |= sentences[best]
    failed = {str(m.get("name")): None for m in conversation.messages if m.get("status") == "error"}
    issues = [*filter(None, [conversation.trace.get("error")]), *(f"{name} failed" for name in failed)]
    facts = [sentence for sentence in sentences if sentence in chosen]
    return _Summary(summary=conversation.answer or "-", facts=facts, open_issues=list(map(str, issues[:3])))


async def _by_model(conversation: Conversation, model: "Model", most_chars: int) -> _Summary:
    turns = list(dict.fromkeys([*spoken_turns(conversation.messages), ("Assistant", conversation.answer)]))
    text = "\n".join(f"{who}: {_cut(said, max(most_chars // len(turns), 100))}" for who, said in turns)[
        :most_chars
    ]
    instructions = _INSTRUCTIONS[language_of(text)]
    schema = _Summary.model_json_schema()
    request = Request(
        [SystemMessage(content=instructions), UserMessage(content=f"{text}\n\n{instructions}")],
        grammar=write_json_grammar(schema) if await model.find_calling() == "guided" else None,
        json_form=OneValue(schema),
    )
    async with model.connect() as complete:
        content = read(await complete(request, lambda text: None), {}).message.content
    match load_value(content.strip().removeprefix("```json").strip("`\n ")):
        case {"summary": str(summary), "facts": list(facts), **rest} if content_words(summary):
            issues = rest.get("open_issues")
            return _Summary(
                summary=summary,
                facts=list(map(str, facts[:_MOST_FACTS])),
                open_issues=list(map(str, issues[:3])) if isinstance(issues, list) else [],
            )
    raise ModelError(f"{model.name} wrote no usable summary.")


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: max(most - 1, 0)] + "…"
