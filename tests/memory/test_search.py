import contextlib
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from smalti.memory import Embedder, FastEmbedder, Memory
from smalti.memory.passages import passages_of
from smalti.search import keywords

NOTES = {
    "run": "She was running to the bakeries, and bought croissants at the café.",
    "city": "我们明年搬到北京，猫也一起去。",
    "mixed": "新的GPU服务器装了Ｐｙｔｈｏｎ３。",
    "syntax": 'NEAR AND OR NOT "quoted" star* col:on',
}


@pytest.fixture
def filled(memory):
    for note_id, text in NOTES.items():
        memory.add(text, note_id)
    return memory


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        *((query, "run") for query in ("runs", "BAKERY", "buy", "cafe", "ＣＲＯＩＳＳＡＮＴ")),
        *((query, "city") for query in ("北京", "猫", "京", "我们什么时候去北京？")),
        *((query, "mixed") for query in ("gpu", "python3", "GPU服务器")),
        *((query, "syntax") for query in ("NEAR(", "NOT", '"quoted', "star*", "col:on", "^near -x")),
    ],
)
def test_a_query_finds_its_note(filled, found, query, expected):
    assert found(query)[0] == expected


@pytest.mark.parametrize(
    "query", ["", " ", "*", '"', "§1", "submarine", "\0", "\udc80", "zz " * 100_000], ids=range(9)
)
def test_a_query_that_matches_nothing_finds_nothing(filled, found, query):
    assert found(query) == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text())
def test_a_query_is_always_text(filled, caplog, noise):
    assert "city" in [hit.id for hit in filled.search(f"{noise} 北京")] and not caplog.text


@given(st.text("ab 。.\n字", max_size=3000))
def test_passages_lose_no_text(text):
    assert "".join("".join(passages_of(text * 20)).split()) == "".join((text * 20).split())


def test_a_scope_sees_only_itself_and_is_ranked_by_itself(memory, found):
    memory.add("apple pie", "a", "home")
    before = memory.search("apple", scope="home")[0].score
    memory.add("apple tart", "b", "work")
    memory.add("apple juice", "c", "work", kind="conversation")
    assert [(hit.id, hit.score) for hit in memory.search("apple", scope="home")] == [("a", before)]
    assert found("apple", scope="hom") == [] and found("apple", scope=["work"], kind="global") == ["b"]
    assert len(found("apple")) == 3 and len(found("apple", k=2)) == 2 and found("apple", k=0) == []


def test_a_hit_has_the_passage_that_matches(memory):
    memory.add("Nothing of note happened. " * 60 + "The spare key is under the pot. " + "Rain again. " * 90)
    (hit,) = memory.search("Where is the spare key?")
    assert "under the pot" in hit.passage and len(hit.passage) < 500


def test_among_words_that_many_notes_have_the_note_with_them_all_is_found(memory, found, monkeypatch):
    monkeypatch.setattr(keywords, "_MOST_COUNTED", 10)
    monkeypatch.setattr(keywords, "_MOST_RANKED", 20)
    memory.add("red green blue", "all")
    for number in range(150):
        memory.add(["red green", "green blue", "blue red"][number % 3])
    assert found("red green blue")[0] == "all" and len(found("red", k=100)) == 100


class Counting(Embedder):
    """Texts about animals point one way, and all others another."""

    identity = "counting"

    def __init__(self):
        self.seen = []

    def embed(self, texts):
        self.seen += texts
        return [[1, 0] if "dog" in text or "puppy" in text else [0, 1] for text in texts]


def test_only_changed_passages_are_embedded_again_unless_the_model_changes(folder):
    memory = Memory(folder, embedder := Counting())
    start = "The dog barks. " * 32
    memory.add(start + "Then it rained.", "diary")
    memory.add("Tax is due.", "tax")
    assert memory.search("puppy")[0].id == "diary" and len(embedder.seen) == 4
    embedder.seen.clear()
    memory.add(start + "Then it snowed.", "diary")
    memory.reindex()
    assert [text for text in embedder.seen if text != "note"] == ["Then it snowed."]
    embedder.seen.clear()
    embedder.identity = "another"
    assert memory.search("puppy tax", mode="vector")[0].id == "diary" and len(embedder.seen) == 4


def test_a_real_embedder_finds_by_meaning_and_leaves_alone_what_it_cannot_read(filled, folder, minilm):
    filled.add("My physician is Dr Okafor.", "doctor")
    hybrid = Memory(folder, minilm)
    assert filled.search("doctor") == [] and hybrid.search("doctor")[0].id == "doctor"
    assert [(hit.id, hit.similarity) for hit in hybrid.search("猫搬去哪")] == [("city", None)]


def test_the_courses_model_is_taken_from_its_cache_folder(tmp_path, minilm):
    (cache := tmp_path / "fast-bge-small-zh-v1.5").mkdir()
    for name in ("tokenizer.json", "tokenizer_config.json", "config.json"):
        (cache / name).symlink_to(minilm / name)
    (cache / "model_optimized.onnx").symlink_to(minilm / "onnx/model.onnx")
    (by_first_token,) = FastEmbedder("BAAI/bge-small-zh-v1.5", cache=cache, download=False).embed(["a dog"])
    (by_mean,) = FastEmbedder(minilm).embed(["a dog"])
    assert 0.1 < by_first_token @ by_mean < 0.99


@pytest.mark.parametrize(
    ("model", "advice"),
    [("BAAI/bge-small-zh-v1.5", "smalti models pull BAAI"), ("./nowhere", "not a folder")],
)
def test_without_the_model_it_says_so_once_and_uses_keywords(filled, folder, caplog, model, advice):
    memory = Memory(folder, FastEmbedder(model, download=False))
    assert [memory.search("北京")[0].id for _ in range(2)] == ["city", "city"]
    assert caplog.text.count(advice) == 1 and "searched by keywords" in caplog.text


def test_recall_on_one_conversation_of_locomo(memory, found):
    rows = {}
    for name in ("docs", "queries"):
        with contextlib.suppress(FileNotFoundError):
            lines = (
                (Path(__file__).parents[3] / f"shared/retrieval/locomo/{name}.jsonl")
                .read_bytes()
                .splitlines()
            )
            rows[name] = [row for row in map(json.loads, lines) if row["scope"] == "conv-30"]
    if not rows:
        pytest.skip("LoCoMo is not here")
    for doc in rows["docs"]:
        memory.add(doc["text"], doc["id"])
    assert sum(bool({*found(q["query"])} & {*q["relevant"]}) for q in rows["queries"]) >= 0.925 * len(
        rows["queries"]
    )
