import inspect
import json
import os
import threading

import pytest

from support.batches import echoes, requests_in, results_in
from support.chat_server import calls, says
from support.command import smalti, start

TOOLS = """
def mark(n: int):
    import ray

    with open({path!r}, "a") as marks:
        marks.write(f"{{n}} {{ray.get_runtime_context().get_node_id()}}\\n")
"""


@pytest.fixture
def cluster(monkeypatch):
    """Two nodes, which stay on loopback."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    from ray.cluster_utils import Cluster

    # That process asks the clouds' metadata addresses where it runs, even with statistics turned off.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *args, **options: None)
    has_tokens = "enable_token_auth" in inspect.signature(Cluster).parameters  # an older Ray has none
    nodes = Cluster(enable_token_auth=False) if has_tokens else Cluster()
    try:
        for _ in range(2):
            nodes.add_node(num_cpus=1, node_ip_address="127.0.0.1", object_store_memory=80 * 2**20)
        nodes.wait_for_nodes()
        yield nodes
    finally:
        nodes.shutdown()


def node_without_the_command(cluster):
    """Both nodes have one address, and an older Ray attaches the command to either."""
    (attached,) = {
        actor["OwnerAddress"]["NodeID"] for actor in cluster.global_state.actor_table(None).values()
    }
    (other,) = [node for node in cluster.list_all_nodes() if node.node_id != attached]
    return other


def test_a_node_killed_half_way_loses_nothing_and_doubles_nothing(cluster, server, write, workspace):
    marks, is_open, stuck = workspace / "marks", threading.Event(), threading.Semaphore(0)

    def reply(body):
        number = int(body["messages"][1]["content"])
        if body["messages"][-1]["role"] == "user":
            return calls("mark", n=number)
        if number > 20:
            stuck.release()
            is_open.wait(100)
        return says(f"Marked {number}.")

    server.will(reply)
    file, tools = requests_in(write, 40), write("tools.py", TOOLS.format(path=str(marks)))
    with start(
        "batch", file, "--base-url", server.url, "--functions", tools, "--ray", cluster.address
    ) as process:
        try:
            assert all(stuck.acquire(timeout=100) for _ in range(4))
            in_hand = [line.split() for line in marks.read_text().splitlines() if int(line.split()[0]) > 20]
            assert len({node for _, node in in_hand}) == 2
            os.kill(node_without_the_command(cluster).all_processes["raylet"][0].process.pid, 9)
            is_open.set()
            assert process.wait(150) == 0, process.stderr.read()
        finally:
            process.kill()
    assert [result["answer"] for result in results_in(file)] == [f"Marked {n}." for n in range(1, 41)]
    assert sorted(int(line.split()[0]) for line in marks.read_text().splitlines()) == list(range(1, 41))


def test_an_evaluation_and_an_extraction_run_on_the_cluster_and_a_nodes_error_reaches_the_user(
    cluster, server, write
):
    server.will(echoes)
    tasks = [{"id": n, "prompt": str(n), "expect": {"answer": "Echo [1-5]"}} for n in range(1, 9)]
    file = write("tasks.jsonl", "\n".join(map(json.dumps, tasks)))
    done = smalti("eval", file, "--base-url", server.url, "--ray", cluster.address, "-j", "2", "--json")
    assert done.returncode == 0, done.stderr
    (result,) = json.loads(done.stdout)["results"]
    assert [task["solved"] for task in result["tasks"]] == [True] * 5 + [False] * 3
    write("bills/a.txt", "total: 7")
    server.will(lambda body: says("total: 7" if "<document>" in body["messages"][-1]["content"] else "yes"))
    flags = ["--field", "total:number", "--base-url", server.url, "--ray", cluster.address]
    smalti("extract", file.parent / "bills", *flags, "-o", table := file.with_name("bills.csv"))
    assert "a.txt,7," in table.read_text("utf-8")
    done = smalti("batch", file, "-m", "missing.gguf", "--ray", cluster.address)
    assert (done.returncode, "Model not found" in done.stderr) == (1, True)
