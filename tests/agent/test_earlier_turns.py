"""A long conversation's earlier messages are stored once, and every run still reads back whole."""

import pytest

from smalti import Agent, RunResult
from smalti.agent.journal import journal_path, read_journal
from smalti.errors import StorageError
from smalti.models import ScriptedModel


def converse(turns, history=(), said="Day"):
    agent, results = Agent(ScriptedModel(["Calm."] * turns)), []
    for turn in range(turns):
        results.append(agent.run(f"{said} {turn}?", history=history))
        history = results[-1].context
    return results


def stored(result):
    return RunResult.from_events(read_journal(journal_path(result.run_id)))


def size_of(folder):
    return sum(file.stat().st_size for file in folder.rglob("*.json*"))


def test_every_turn_and_a_branch_from_an_old_one_read_back_whole():
    results = converse(30)
    branch = converse(12, results[17].context, said="Night")
    for result in [*results, *branch]:
        assert stored(result).messages == result.messages


def test_later_turns_take_no_more_disk_than_earlier_ones(home):
    history = converse(40)[-1].context
    first = size_of(home)
    converse(120, history)
    assert size_of(home) - first < 3.5 * first


def test_the_api_key_is_in_no_block(home, monkeypatch):
    monkeypatch.setenv("SMALTI_API_KEY", "sk-Abc123456789")
    converse(12, said="sk-Abc123456789")
    blocks = list(home.glob("runs/earlier/*"))
    assert blocks and not any("sk-Abc" in block.read_text() for block in blocks)


@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_text("{")])
def test_a_lost_block_is_named(home, damage):
    last = converse(12)[-1]
    (block,) = home.glob("runs/earlier/*")
    damage(block)
    with pytest.raises(StorageError, match=block.name):
        stored(last)
