import os

import pytest

from smalti.skills import local_file_search
from support.calls import output


@pytest.fixture
def find(workspace, write):
    for number in range(120):
        write(f"notes/{number}.md", f"An ordinary note, number {number}.")
    return lambda query: [hit["path"] for hit in output(local_file_search, workspace, query=query)["results"]]


def test_the_index_follows_the_files(find, write, home):
    path = write("a.md", "heron")
    assert (find("heron"), len(list(home.glob("indexes/*")))) == (["a.md"], 1)
    times = path.stat()
    write("a.md", "egret")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert (find("heron"), find("egret")) == ([], ["a.md"])
    path.rename(path.with_name("b.md"))
    assert find("egret") == ["b.md"]


def test_a_long_file_with_the_rare_word_beats_short_ones_with_the_common_word(find, write):
    write("long.md", "filler words " * 20_000 + "an ordinary heron")
    assert find("ordinary heron")[0] == "long.md"


def test_a_damaged_index_is_made_again(find, home):
    find("note")
    next(home.glob("indexes/*")).write_bytes(b"rubbish" * 1000)
    assert find("77") == find("77") == ["notes/77.md"]


@pytest.mark.parametrize("query", ['77 OR "', "NEAR(77", "body: 77 *", "-77^"])
def test_a_query_is_never_the_indexs_own_syntax(find, query):
    assert find(query) == ["notes/77.md"]
