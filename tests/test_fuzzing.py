"""Whatever a parser is fed, only its documented errors come out. `make fuzz` runs these for minutes."""

import asyncio
import copy
import json
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from hypothesis import HealthCheck, example, given, reject, settings
from hypothesis import strategies as st

from smalti import RunResult
from smalti.agent.journal import read_journal
from smalti.calling import UnreadableReply, read_reply
from smalti.calling.guided.grammar import Allowed, write_grammar
from smalti.calling.reader import read_completion
from smalti.calling.reader.formats import MARKERS
from smalti.errors import InvalidArgument, ModelError, StorageError, UsageError
from smalti.messages import UserMessage, to_json
from smalti.models import EmbeddedModel, Request
from smalti.models.chat_client import ChatClient
from smalti.skills import calculator
from smalti.tools.outside_schema import OutsideSchema
from smalti.tools.schema_tool import tool_of_another_program
from support.chat_server import delta, events
from support.reply_formats import TOOLS, WRITERS

JOURNALS = sorted(Path(__file__).with_name("released").glob("format-*/runs/*.jsonl"))
CALLS = [("find", {"query": '预算 "a"', "limit": 3, "tags": ["b"], "where": {"row": 1}}), ("clock", {})]
STREAM = [
    delta(role="assistant", reasoning_content="Hm.", content="One moment."),
    delta(tool_calls=[{"index": 0, "id": "a", "function": {"name": "find", "arguments": '{"query":'}}]),
    delta(tool_calls=[{"index": 0, "function": {"arguments": '"rye"}'}}]),
    delta("tool_calls"),
    {"error": None, "usage": {"prompt_tokens": 9, "prompt_tokens_details": {"cached_tokens": 2}}},
]
SCHEMA = {
    "type": "object",
    "properties": {
        "seat": {"$ref": "#/$defs/Seat"},
        "meal": {"anyOf": [{"enum": ["茶", 'a"\\'], "description": "A drink."}, {"const": None}]},
        "legs": {"type": "array", "items": {"type": ["integer", "null"]}, "minItems": 1, "maxItems": 3},
        "pair": {"type": "array", "prefixItems": [{"type": "boolean"}, {"type": "number"}]},
        "notes": {"type": "object", "additionalProperties": {"type": "string"}},
    },
    "required": ["seat"],
    "$defs": {"Seat": {"properties": {"next": {"$ref": "#/$defs/Seat"}}, "required": ["next"]}},
}

lenient = settings(suppress_health_check=list(HealthCheck))
texts = st.text(max_size=4) | st.sampled_from(["", "\0", "\r", "\ud83d", "object", "array", "tool", "user"])
scalars = st.none() | st.booleans() | st.integers() | st.floats() | texts
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=3)


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@st.composite
def damaged(draw, whole):
    """Real JSON with a few parts dropped, replaced or renamed, which gets further than random JSON does."""
    result = copy.deepcopy(whole)
    for _ in range(draw(st.integers(1, 3))):
        if not (found := list(places(result))):
            break
        holder, key = found[draw(st.integers(0, len(found) - 1))]
        change = draw(st.sampled_from(["replace", "drop", "rename"]))
        if change == "replace":
            holder[key] = draw(values)
        elif change == "rename" and isinstance(holder, dict):
            holder[draw(texts)] = holder.pop(key)
        else:
            del holder[key]
    return result


@st.composite
def damaged_replies(draw):
    text = draw(st.sampled_from(list(WRITERS.values())))(CALLS)
    pieces = texts | st.sampled_from([*MARKERS, *"{}[]()\"'\\,:=`\n", "1e999", "9" * 5000, "[" * 2000])
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(pieces) + text[start + draw(st.integers(0, 6)) :]
    return text


@given(damaged_replies())
def test_the_reply_reader(text):
    with suppress(UnreadableReply):
        message = read_reply(text, TOOLS)
        assert {call.name for call in message.tool_calls} <= {"find", "clock"}
        assert to_json(message.model_dump(mode="json")).encode()


@given(damaged(STREAM))
@example([delta("tool_calls", tool_calls=[{"function": {"name": True}}])])
def test_the_stream_decoder(chunks):
    stream = events(*(f"data: {json.dumps(chunk)}" for chunk in chunks))
    server = httpx.MockTransport(
        lambda request: httpx.Response(200, headers=stream.headers, text=stream.body)
    )
    client, shown = ChatClient(httpx.AsyncClient(transport=server), "http://mock", None, "m", {}), []
    with suppress(ModelError, UnreadableReply):
        completion = asyncio.run(client.complete(Request([UserMessage(content="Go.")]), shown.append))
        assert "".join(shown) == completion.text
        assert to_json(read_completion(completion, TOOLS).model_dump(mode="json")).encode()


@lenient
@given(damaged(SCHEMA))
@example({"properties": {"\0": {"$ref": "#/$defs/Any"}}, "$defs": {"Any": True}})
@example({"properties": {"a": {"$ref": []}}})
@example({"properties": {"a": {"$ref": "#/$defs/A"}}, "$defs": {"A": {"properties": None}}})
def test_the_engine_takes_the_grammar_of_any_schema_that_is_accepted(tiny, schema):
    try:
        OutsideSchema(schema).check()
    except UsageError:
        reject()
    tool = tool_of_another_program("book", "", OutsideSchema(schema))
    grammar = write_grammar({"book": tool}, Allowed({"book": {}}, answer=False))

    async def ask():
        async with EmbeddedModel(tiny).connect() as complete:
            request = Request([UserMessage(content="Go.")], grammar=grammar, sampling={"max_tokens": 1})
            return await complete(request, print)

    assert "Tool:".startswith(asyncio.run(ask()).text)


numbers = st.sampled_from(["0", "2", "0.5", "08", "1e308", "1e-999", "1e999", "9" * 30, "１", "..."])
operators = st.sampled_from(["**", "**-", "//", *"+-*/%"])
expressions = st.deferred(
    lambda: (
        numbers
        | st.text("0123456789+-*/%(). e×", max_size=4)
        | st.builds("({}{}{})".format, expressions, operators, expressions)
    )
)


@given(expressions)
def test_the_calculator(expression):
    with suppress(InvalidArgument, ZeroDivisionError):
        assert json.dumps(calculator(expression), allow_nan=False)


@pytest.mark.parametrize("journal", JOURNALS, ids=lambda path: path.stem[-10:])
@lenient
@given(data=st.data())
def test_the_journal(journal, tmp_path, data):
    lines = list(map(json.loads, journal.read_bytes().splitlines()))
    start = data.draw(st.integers(0, len(lines) - 1))
    others = st.lists(st.sampled_from(lines), max_size=2)
    lines[start : start + 1] = data.draw(damaged(lines[start : start + 1]) | others)
    (path := tmp_path / "run.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    with suppress(StorageError):
        result = RunResult.from_events(read_journal(path))
        assert to_json(result.to_dict()).encode()
        assert len(result.history) <= len(result.context) + len(result.tool_calls) + 1


def test_a_result_without_its_call_is_named_as_damage():
    journal = next(path for path in JOURNALS if path.stem.endswith("f9d6564e04"))
    kept = [event for event in read_journal(journal) if event.type != "model_replied"]
    with pytest.raises(StorageError, match="without the call"):
        RunResult.from_events(kept)
