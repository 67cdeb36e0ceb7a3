import asyncio
import json

import pytest

from smalti import Agent, RunResult
from smalti.agent.journal import journal_paths, read_journal
from smalti.errors import StorageError
from smalti.messages import ToolCall
from smalti.models import ScriptedModel


def recorded():
    return list(read_journal(journal_paths()[0]))


def last_event():
    return recorded()[-1].type


def run(prompt="去吧\u2028now"):
    return Agent(ScriptedModel([ToolCall(name="last_event"), "Done."]), [last_event]).run(prompt)


def test_the_journal_gives_back_the_whole_run():
    result = run()
    (path,) = journal_paths()
    assert json.loads(path.read_bytes().splitlines()[0]) == {"format": "smalti-journal", "version": 1}
    assert RunResult.from_events(recorded()) == result
    assert path.stat().st_mode & 0o077 == 0


def test_a_call_is_recorded_before_it_runs():
    assert run().messages[3].view == "tool_started"


def test_text_that_is_not_valid_unicode_is_recorded():
    assert run("bad \udcff byte").status == "success"
    assert recorded()[0].messages[1].content.startswith("bad ")


def test_a_torn_last_line_is_left_out():
    run()
    path = journal_paths()[0]
    path.write_bytes(path.read_bytes()[:-10])
    assert RunResult.from_events(recorded()).status == "unfinished"


@pytest.mark.parametrize(
    ("old", "new", "cause"), [(b'"version": 1', b'"version": 2', "newer"), (b"tool_started", b"x", "Line 5")]
)
def test_a_newer_or_damaged_journal_is_named(old, new, cause):
    run()
    path = journal_paths()[0]
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(StorageError, match=cause):
        recorded()


def test_leaving_a_stream_stops_the_run():
    async def wait():
        await asyncio.Event().wait()

    for event in Agent(ScriptedModel([ToolCall(name="wait")]), [wait]).stream("Go."):
        if event.type == "tool_started":
            break
    assert recorded()[-1].status == "interrupted"
