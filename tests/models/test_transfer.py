"""Downloads from a local server that serves ranges, as the hubs do."""

import signal
import threading
import time
from hashlib import sha256
from random import Random

import pytest

from smalti.models.catalogue import CATALOGUE
from smalti.models.transfer import TransferFailed, fetch
from support.chat_server import Response, refuses
from support.command import smalti, start

OLD, NEW = (Random(seed).randbytes(300_000) for seed in (1, 2))


def checksum(content):
    return sha256(content).hexdigest()


@pytest.fixture
def serving(server):
    def serving(content, *, until=None, then=None, ranges=True, stated=None):
        """With `until`, the connection breaks there, once the event `then` is set."""

        def respond(_):
            wanted = ranges and server.headers[-1]["Range"]
            first = int(wanted.removeprefix("bytes=").rstrip("-")) if wanted else 0
            if first >= len(content):
                return refuses(416, "no such range")

            def pieces():
                yield content[first:until]
                if then:
                    then.wait(60)

            headers = {"Content-Length": len(content) - first, "X-Linked-Etag": stated or checksum(content)}
            return Response(pieces(), 206 if wanted else 200, headers)

        return respond

    return serving


@pytest.fixture
def target(tmp_path):
    return tmp_path / "weights"


def test_a_broken_connection_is_taken_up_where_it_broke(server, serving, target):
    server.will(serving(OLD, until=100_000), refuses(503, "busy"), serving(OLD, until=200_000), serving(OLD))
    assert fetch(server.url, {}, target, checksum(OLD))
    assert [headers["Range"] for headers in server.headers] == [None, *["bytes=99999-"] * 2, "bytes=199999-"]
    assert [path.read_bytes() for path in target.parent.iterdir()] == [OLD]


@pytest.mark.parametrize(
    ("content", "ranges"),
    [(NEW, True), (NEW[:50], True), (OLD, False)],
    ids=["changed", "shorter", "no ranges"],
)
def test_a_part_that_cannot_be_continued_is_fetched_anew(server, serving, target, content, ranges):
    server.will(serving(OLD, until=100_000), serving(content, ranges=ranges))
    fetch(server.url, {}, target)
    assert target.read_bytes() == content


def test_a_server_that_always_breaks_off_at_one_place_is_given_up(server, serving, target):
    server.will(serving(OLD, until=100_000, ranges=False))
    with pytest.raises(TransferFailed):
        fetch(server.url, {}, target)
    assert len(server.paths) == 2


def test_a_damaged_file_is_thrown_away(server, serving, target):
    server.will(serving(NEW, stated=checksum(OLD)))
    with pytest.raises(TransferFailed, match="checksum"):
        fetch(server.url, {}, target)
    assert list(target.parent.iterdir()) == []


def test_the_checksum_of_a_redirect_counts_and_not_the_stores_own_tag(server, target):
    def moved(content):
        return Response("", 302, {"Location": "/store", "X-Linked-Etag": f'"{checksum(content)}"'})

    stored = Response(OLD, headers={"ETag": f'"{"a" * 64}"'})
    server.will(moved(NEW), stored, moved(OLD), stored)
    with pytest.raises(TransferFailed, match="checksum"):
        fetch(server.url, {}, target)
    assert fetch(server.url, {}, target)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_pull_goes_on_and_leaves_nothing_behind(server, serving, monkeypatch, home, stop):
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    server.will(serving(OLD, until=200_000, then=(stopped := threading.Event())), serving(OLD))
    pull = start("models", "pull", "small")
    while pull.poll() is None and not any(p.stat().st_size > 100_000 for p in home.glob("models/*/*.part")):
        time.sleep(0.02)
    pull.send_signal(stop)
    pull.communicate(timeout=60)
    stopped.set()
    smalti("models", "pull", "small")
    assert int(server.headers[-1]["Range"].removeprefix("bytes=").rstrip("-")) >= 100_000
    assert CATALOGUE["small"].path.read_bytes() == OLD
    assert not any(path.is_dir() for path in home.glob("models/*"))
