import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smalti.errors import ModelError
from smalti.files.documents import Document
from smalti.files.workspace import Workspace
from smalti.memory import Embedder
from smalti.search import files
from smalti.search.files import search_files, searched_files
from smalti.search.multilingual import MultilingualEmbedder
from smalti.search.passages import passages_in, sentence_spans
from support.command import smalti


class Counting(Embedder):
    identity = "counting"

    def __init__(self):
        self.texts = []

    def embed(self, texts):
        self.texts += texts
        return [[1.0, len(text)] for text in texts]


@pytest.fixture(autouse=True)
def notes(write):
    write("a.md", "The ferry leaves at seven.")
    write("b.md", "Hotels are repaid up to 140 a night.")
    write("c.md", "Dogs must be kept on a lead.")
    write("d.csv", "部门,状态\n市场部,待审批\n研发部,已通过\n")


def search(folder, query, embedder=None, **options):
    workspace = Workspace(folder)
    return search_files(workspace, searched_files(workspace), query, embedder, **options)


def test_meaning_crosses_languages_and_wordings(workspace, multilingual):
    assert smalti("index", "-w", workspace).stdout == "Indexed 4 files, in 5 passages.\n"
    for query, path in [("住酒店能报多少钱？", "b.md"), ("能带狗吗", "c.md"), ("哪些还没批", "d.csv")]:
        assert search(workspace, query, MultilingualEmbedder()).hits[0].found.path == path


def test_the_index_follows_the_files(workspace, write):
    assert search(workspace, "ferry").hits[0].found.path == "a.md"
    write("c.md", "Rules\n\nThe ferry takes dogs.")
    (workspace / "a.md").unlink()
    assert [hit.found.path for hit in search(workspace, "ferry").hits if hit.score] == ["c.md"]


def test_a_passage_is_embedded_once_even_in_a_copy(workspace, tmp_path):
    embedder = Counting()
    for folder in (workspace, workspace, shutil.copytree(workspace, tmp_path / "copy")):
        search(folder, "ferry", embedder)
    assert sum("Hotels" in text for text in embedder.texts) == 1


def test_a_search_waits_for_only_so_many_vectors_and_says_so(workspace, monkeypatch):
    monkeypatch.setattr(files, "_MOST_WAITED_FOR", 1)
    embedder = Counting()
    search(workspace, "dogs", embedder, is_glance=True)
    assert embedder.texts == []
    assert "3 passages were searched by words alone" in search(workspace, "dogs", embedder).limits[0]
    assert "Dogs" in embedder.texts[0]


def test_a_broken_embedder_leaves_search_by_words(workspace):
    class Broken(Counting):
        def embed(self, texts):
            raise ModelError("It is gone.")

    found = search(workspace, "dogs", Broken())
    assert (found.hits[0].found.path, found.limits) == (
        "c.md",
        ["The search went by words alone. It is gone."],
    )


def test_a_large_folder_ranks_as_a_small_one_does(workspace, write, monkeypatch):
    monkeypatch.setattr(files, "_MOST_SCORED_IN_FULL", 0)
    assert search(workspace, "repaid hotel").hits[0].found.path == "b.md"
    for number in range(60):
        write(f"more/{number}.md", "A hotel.")
    assert search(workspace, "repaid hotel").hits[0].found.path == "b.md"


def test_a_damaged_index_is_replaced_and_a_removed_folders_is_forgotten(workspace, home, tmp_path):
    search(copy := shutil.copytree(workspace, tmp_path / "copy"), "ferry")
    shutil.rmtree(copy)
    search(workspace, "ferry")
    (index,) = home.glob("indexes/*")
    index.write_bytes(b"rubbish" * 1000)
    assert search(workspace, "ferry").hits[0].found.path == "a.md"


@given(
    st.lists(st.sampled_from(["a | b\n", "Word " * 30, ". ", "\n", "\n\n", "句子。", "|", " "]), max_size=60)
)
def test_passages_are_the_whole_text_and_know_their_lines(parts):
    text, before = "".join(parts), ""
    for passage in passages_in(Document(text), has_lines=True):
        assert passage.line == before.count("\n") + 1
        before += passage.text
    assert before == text


def test_a_wrapped_sentence_with_initials_is_one_sentence():
    text = "The committee that was headed by J. K. Marlow met in the old hall and\nchose the site. It closed."
    assert [text[a:b][-9:] for a, b in sentence_spans(text)] == ["the site.", "t closed."]
