import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smalti.calling import UnreadableReply, read_reply
from smalti.calling.reader.formats import MARKERS
from support.reply_formats import TOOLS, WRITERS

AWKWARD = ['"', "'", "\\", "\n", "\n\n", "}", "]", ")", ",", "```", "`", "<think>", "</think>", "null", "007"]
AWKWARD += [
    "<tool_call>",
    "<|im_end|>",
    "clock()",
    '{"name": "clock"}',
    "“预算”，",
    "😀",
    "&amp;",
    " ",
    "\\n",
]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(st.characters(exclude_categories=["C"])), max_size=5)
texts = texts.map("".join)
arguments = st.fixed_dictionaries(
    {"query": texts},
    optional={
        "limit": st.integers(-(10**20), 10**20),
        "weight": st.floats(allow_nan=False, allow_infinity=False),
        "exact": st.booleans(),
        "tags": st.lists(texts, max_size=2),
        "where": st.dictionaries(st.sampled_from(["row", "列"]), st.integers()),
    },
)
call_lists = st.lists(st.tuples(st.just("find"), arguments) | st.just(("clock", {})), min_size=1, max_size=3)


def read(text):
    return [(call.name, call.args) for call in read_reply(text, TOOLS).tool_calls]


@pytest.mark.parametrize("format", WRITERS)
@given(
    calls=call_lists, before=st.sampled_from(["", "One moment.\n", "<think>Hm.</think>", "我查一下。\n\n"])
)
def test_any_call_that_is_written_out_reads_back_the_same(format, calls, before):
    assert read(before + WRITERS[format](calls)) == calls


@pytest.mark.parametrize("format", WRITERS)
@settings(max_examples=10)
@given(calls=call_lists)
def test_no_cut_off_part_of_a_call_ever_runs(format, calls):
    text = WRITERS[format](calls)
    for end in range(len(text)):
        with contextlib.suppress(UnreadableReply):
            found = read(text[:end])
            assert found == calls[: len(found)], text[:end]


@pytest.mark.parametrize("format", WRITERS)
def test_if_the_second_call_is_cut_off_the_first_does_not_run(format):
    text = WRITERS[format]([("clock", {}), ("find", {"query": "first second"})])
    with pytest.raises(UnreadableReply) as refusal:
        read(text[: text.index("second")])
    assert refusal.value.cut_off


@pytest.mark.parametrize("format", WRITERS)
def test_a_call_inside_closed_reasoning_is_only_a_draft(format):
    draft = WRITERS[format]([("find", {"query": "draft"})])
    message = read_reply(f"<think>Perhaps\n{draft}\nbut no.</think>Which word?", TOOLS)
    assert (message.content, message.tool_calls) == ("Which word?", [])


@pytest.mark.parametrize("format", WRITERS)
def test_a_misspelt_tool_is_refused_with_the_valid_names(format):
    with pytest.raises(UnreadableReply, match="find, clock"):
        read(WRITERS[format]([("finds", {"query": "x"})]))


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*AWKWARD, *MARKERS, "{", "[", ":", "find(", "query=", "1e"]), max_size=12))
def test_any_text_is_read_or_refused(pieces):
    with contextlib.suppress(UnreadableReply):
        assert {name for name, _ in read("".join(pieces))} <= {"find", "clock"}
