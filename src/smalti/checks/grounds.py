"""From the tools' results to what an answer may rest on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from smalti.checks.numerals import numbers_known_from, unknown_operands
from smalti.events import SubRunEnded
from smalti.evidence import Answer, Calculation, Call, Evidence, File, Quote
from smalti.files.documents import is_document
from smalti.files.documents.locating import on_its_scanned_page
from smalti.messages import ToolMessage, request_index
from smalti.search.passages import sentence_spans
from smalti.tools import Arithmetic, Facts, Tool

APPLY = "apply_changes"
"""The tool that makes the changes which another has staged."""


@dataclass(frozen=True)
class Ground:
    text: str
    """What an answer may take from it."""
    evidence: tuple[Evidence, ...]
    is_verified: bool = True
    """False where it is only a model's word, or where nothing shows that it answers what was asked."""
    is_prose: bool = False
    """A sentence of a file. It supports only a claim on its own subject."""
    is_essential: bool = False
    """Whether it is evidence even where the answer takes no figure or name from it."""


def results_of(facts: Facts) -> list[ToolMessage]:
    return [message for message in facts.messages[request_index(facts.messages) :] if message.role == "tool"]


def answer_in(message: ToolMessage, tools: Mapping[str, Tool]) -> Answer | None:
    """What a specialist gave."""
    is_specialists = message.name in tools and tools[message.name].options.is_specialist
    output = message.result.output or {}
    return Answer.model_validate(output) if is_specialists and "text" in output else None


def grounds_of(facts: Facts, sub_runs: Mapping[str, SubRunEnded]) -> list[Ground]:
    grounds = [
        Ground(ended.answer, tuple(ended.evidence), ended.assurance == "checked", is_essential=True)
        for ended in sub_runs.values()
        if ended.answer
    ]
    for message in results_of(facts):
        output = message.result.output
        if output is not None and message.name in facts.tools and str(output.get("run_id")) not in sub_runs:
            grounds += list(_grounds_in(message, output, facts, grounds))
    return grounds


def _grounds_in(
    message: ToolMessage, output: dict[str, Any], facts: Facts, earlier: list[Ground]
) -> Iterator[Ground]:
    tool = facts.tools[message.name]
    sums = [
        str(message.result.input.get(name))
        for name, k in tool.groundings.items()
        if isinstance(k, Arithmetic)
    ]
    if answer := answer_in(message, facts.tools):
        yield Ground(answer.text, tuple(answer.evidence), answer.assurance == "checked", is_essential=True)
    elif tool.options.is_specialist:
        return  # its changes are only staged
    elif sums and isinstance(result := output.get("result"), int | float):
        is_founded = _is_founded(sums[0], facts, earlier)
        yield Ground(f"{sums[0]} = {result}", (Calculation(expression=sums[0], result=result),), is_founded)
    elif _is_a_file(path := output.get("source"), facts) and isinstance(output.get("content"), str):
        yield from _sentences(
            str(path), output["content"], facts, is_start=not message.result.input.get("offset")
        )
        if output.get("passages"):
            yield Ground(message.view, (Call(name=tool.name, id=message.tool_call_id),), is_verified=False)
    elif tool.options.undoable and _is_a_file(path := output.get("path"), facts):
        size = facts.workspace.file(str(path)).stat().st_size
        written = " ".join(map(str, message.result.input.values()))
        saved, is_founded = (
            File(path=str(path), read_back=f"{size:,} bytes"),
            _is_founded(written, facts, earlier),
        )
        yield Ground(f"{message.view} {written}", (saved,), is_founded, is_essential=True)
    else:
        # A table's summary or a search has many figures to pick the wrong one from, and code may print any.
        is_verified = not tool.groundings
        yield Ground(message.view, (Call(name=tool.name, id=message.tool_call_id),), is_verified)


def _is_founded(arguments: str, facts: Facts, earlier: list[Ground]) -> bool:
    """Passing an invented figure through a tool makes it no truer."""
    given = "\n".join([facts.user_text, *(ground.text for ground in earlier if ground.is_verified)])
    return not unknown_operands(arguments, numbers_known_from(given))


def _is_a_file(path: object, facts: Facts) -> bool:
    return isinstance(path, str) and facts.workspace.has_file(path)


def _sentences(path: str, text: str, facts: Facts, *, is_start: bool) -> Iterator[Ground]:
    file = facts.workspace.file(path)
    has_lines = is_start and not is_document(file)
    line, counted = 1, 0
    for start, end in sentence_spans(text):
        line, counted = line + text.count("\n", counted, start), start
        quote = Quote(path=path, text=text[start:end], line=line if has_lines else None)
        quote = on_its_scanned_page(quote, file) if is_document(file) else quote
        yield Ground(quote.text, (quote,), is_prose=True)
