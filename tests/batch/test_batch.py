import json
import random
import threading
from collections import Counter
from concurrent.futures import Future

import pytest

from smalti.batch import read_rows
from smalti.errors import ModelError
from smalti.scale import Pool, spread
from support.batches import echoes, requests_in, results_in
from support.chat_server import ChatServer, calls, refuses, says, unbriefed
from support.command import smalti, start


def batch(file, *servers_and_flags):
    flags = [
        x
        for given in servers_and_flags
        for x in (["--base-url", given.url] if hasattr(given, "url") else [given])
    ]
    return smalti("batch", file, "--toolset", "none", *flags)


def test_each_request_gets_its_own_answer_and_the_servers_share_them(server, write):
    file = requests_in(write, 30)
    with ChatServer() as other:
        for each in (server, other):
            each.will(echoes)
        done = batch(file, server, other, "--json")
    assert (done.returncode, json.loads(done.stdout)["statuses"]) == (0, {"success": 30})
    assert [(r["id"], r["answer"]) for r in results_in(file)] == [(n, f"Echo {n}.") for n in range(1, 31)]
    assert len(server.bodies) + len(other.bodies) == 30
    assert server.bodies and other.bodies


def test_requests_run_at_once(server, write):
    all_in = threading.Barrier(6, timeout=30)
    server.will(lambda body: (all_in.wait(), echoes(body))[1])
    assert batch(requests_in(write, 6), server, "-j", "6").returncode == 0


def test_a_failure_stops_nothing_and_only_it_is_tried_again(server, write):
    file = write(
        "asks.jsonl", '{"ID": "a", "Prompt": "1", "city": "苏州"}\n\n{broken\n"2"\n{"prompt": 7}\n"3"\n" "'
    )
    server.will(lambda body: refuses(400, "no") if body["messages"][-1]["content"] == "2" else echoes(body))
    assert batch(file, server).returncode == 1
    first = results_in(file)
    assert [r["status"] for r in first] == [
        "success",
        "bad_request",
        "model_error",
        "bad_request",
        "success",
        "bad_request",
    ]
    assert (first[0]["id"], first[0]["fields"], first[1]["error"][:6]) == ("a", {"city": "苏州"}, "Line 3")
    server.will(echoes)
    server.bodies.clear()
    batch(file, server)
    second = results_in(file)
    assert (len(server.bodies), second.pop(2)["answer"]) == (1, "Echo 2.")
    assert second == first[:2] + first[3:]


def test_rows_may_be_added_changed_and_repeated_between_commands(server, write):
    server.will(echoes)
    batch(file := write("asks.csv", "prompt\none\ntwo\n"), server)
    write("asks.csv", "prompt\nnew\none\none\n")
    batch(file, server)
    assert [(r["id"], r["answer"]) for r in results_in(file)] == [
        (1, "Echo new."),
        (2, "Echo one."),
        (3, "Echo one."),
    ]
    assert len(server.bodies) == 4
    assert "Echo two." in file.with_name("asks.results.jsonl.old").read_text()


def test_a_killed_batch_goes_on_and_makes_no_call_twice(server, write, workspace):
    tools = write(
        "tools.py", f"def mark(n: int):\n    open({str(workspace / 'marks')!r}, 'a').write(f'{{n}} ')"
    )
    is_open, stuck = threading.Event(), threading.Semaphore(0)

    def reply(body):
        number = int(unbriefed(body["messages"][1]["content"]))
        if body["messages"][-1]["role"] == "user":
            return calls("mark", n=number)
        if number > 6:
            stuck.release()
            is_open.wait(60)
        return says("Marked.")

    server.will(reply)
    command = [
        "batch",
        file := requests_in(write, 12),
        "--base-url",
        server.url,
        "--functions",
        tools,
        "-j",
        "2",
    ]
    with start(*command) as process:
        assert stuck.acquire(timeout=60) and stuck.acquire(timeout=60)
        assert "Another batch" in smalti(*command).stderr
        process.kill()
    is_open.set()
    with file.with_name("asks.results.jsonl").open("a") as torn:
        torn.write('{"id": 7, "prom')
    assert smalti(*command).returncode == 0
    assert [result["id"] for result in results_in(file)] == list(range(1, 13))
    assert sorted(map(int, (workspace / "marks").read_text().split())) == list(range(1, 13))


def test_a_change_is_refused_without_yes(server, write, workspace):
    note = write("note.txt", "rye")
    server.will(calls("edit_file", path="note.txt", old="rye", new="oat"), says("I may not."))
    smalti("batch", requests_in(write, 1), "--base-url", server.url, "-w", workspace)
    assert note.read_text() == "rye"


def test_a_file_that_holds_no_results_is_not_overwritten(server, write):
    mine = write("mine.txt", "precious")
    done = batch(requests_in(write, 1), server, "--out", mine)
    assert (done.returncode, mine.read_text(), server.bodies) == (1, "precious", [])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('id,prompt\n7,"Rye, or oats?"\n8,Total\n', "utf-8"),
        ("Questions for March\n\n ID ;PROMPT\r\n7;Rye, or oats?\r\n;\r\n8;Total\r\n", "utf-8-sig"),
        ("编号\t问题\n7\tRye, or oats?\n8\tTotal", "utf-16"),
        ("prompt\nRye, or oats?\n\nTotal\n", "utf-8"),
    ],
)
def test_a_table_is_read_however_it_was_saved(write, text, encoding):
    rows = list(read_rows(write("asks.csv", text, encoding)))
    assert [(row.prompt, row.error) for row in rows] == [("Rye, or oats?", None), ("Total", None)]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_is_read_like_json_lines(write, indent):
    path = write("asks.json", json.dumps([{"id": "a", "prompt": "Hello"}, "你好"], indent=indent))
    assert [(row.id, row.prompt) for row in read_rows(path)] == [("a", "Hello"), (2, "你好")]


def test_a_broken_line_takes_one_number(write):
    path = write("asks.jsonl", '"one"\n\n{"prompt": "two",}\n"three"\n')
    assert [(row.id, bool(row.error)) for row in read_rows(path)] == [(1, False), (2, True), (3, False)]


def test_a_table_without_requests_is_refused_with_its_columns(server, write):
    server.will(echoes)
    file = write("asks.csv", "city,ask\nOslo,one\n")
    assert "city, ask" in batch(file, server).stderr
    assert batch(file, server, "--column", "Ask").returncode == 0


def pool_failing(fails, slots):
    def submit(job, server):
        (done := Future()).set_result((job, fails(job, server)))
        return done

    return Pool(submit, slots)


@pytest.mark.parametrize("seed", range(20))
def test_every_job_comes_out_once_and_fails_only_where_every_server_fails(seed):
    chance = random.Random(seed)
    bad = set(chance.sample(range(300), 10))
    pool = pool_failing(
        lambda job, server: job in bad or server == 0 or (server == 1 and chance.random() < 0.5),
        [chance.randint(1, 5) for _ in range(3)],
    )
    done = list(spread(range(300), pool, lambda result: "down" if result[1] else None))
    assert sorted(done) == [(job, job in bad) for job in range(300)]


def test_a_batch_stops_once_no_server_is_left():
    tried = Counter()
    pool = pool_failing(lambda job, server: tried.update([server]), [2, 2])
    with pytest.raises(ModelError, match="It is down"):
        list(spread(range(100_000), pool, lambda result: "It is down."))
    assert tried.total() < 50
