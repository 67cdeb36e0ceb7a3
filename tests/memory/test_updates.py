from datetime import datetime

import pytest

from smalti.errors import NoteError


def texts(memory):
    return sorted(note.text for note in memory.notes())


def test_a_fact_is_added_merged_known_or_replaces_and_each_can_be_rolled_back(memory):
    facts = [
        "My sister is a nurse.",
        "My sister lives in Bergen.",
        "my sister is a nurse",
        "My sister moved to Oslo.",
    ]
    updates = [memory.remember(fact) for fact in facts[:3]]
    assert sorted(memory.rivals(facts[3])) == facts[:2]
    updates.append(memory.remember(facts[3], judged={facts[0]: 0, facts[1]: 1}))
    assert [update.action for update in updates] == ["added", "merged", "known", "replaced"]
    assert updates[-1].replaced == "My sister lives in Bergen."
    assert texts(memory) == ["My sister is a nurse.\nMy sister moved to Oslo.\n"]
    assert "Bergen" in memory.rollback(updates[0].note.id).text


def test_a_fact_can_be_corrected_again_and_again(memory):
    for fact in (
        "门禁密码是 7315。",
        "门禁密码改成 8862 了。",
        "说错了，门禁密码是 1029。",
        "门禁密码现在是 5540。",
    ):
        memory.remember(fact)
    assert texts(memory) == ["门禁密码现在是 5540。\n"]


def test_only_the_outdated_sentence_of_a_list_changes(memory, by_hand):
    file = by_hand(
        "home.md", "- The gate code is 4471. Bins go out on Friday.\n- The old gate code is 4471.\n"
    )
    memory.remember("The gate code is 9020.")
    assert (
        file.read_text() == "- The gate code is 9020. Bins go out on Friday.\n- The old gate code is 4471.\n"
    )


@pytest.mark.parametrize("accept", [True, False])
def test_a_doubtful_conflict_keeps_both_until_it_is_reviewed(memory, accept):
    memory.remember("I live in York.")
    (conflict,) = memory.remember("I live in Leeds.").conflicts
    assert (
        conflict.outdated == "I live in York."
        and memory.proposals() == [conflict]
        and len(texts(memory)) == 2
    )
    memory.review(conflict.id, accept=accept)
    assert texts(memory) == ["I live in Leeds.\n", "I live in York.\n"][: 1 if accept else 2]
    with pytest.raises(NoteError, match="no proposal"):
        memory.review(conflict.id, accept=True)


def test_a_document_a_shared_note_and_another_scope_are_never_changed_unasked(memory):
    memory.add("# Shed\n\nThe door code is 11.", "document", "a")
    memory.add("The door code is 22.", "shared")
    memory.add("The door code is 33.", "theirs", "b")
    update = memory.remember("The door code changed to 44.", "a")
    assert update.action == "added" and {c.note_id for c in update.conflicts} == {"document", "shared"}
    assert all(len(memory.history(name)) == 1 for name in ("document", "shared", "theirs"))


def test_a_proposed_fact_is_not_found_until_it_is_accepted(memory, found):
    proposal = memory.propose("The gate code is 4471.", "home")
    assert found("gate") == []
    update = memory.review(proposal.id, accept=True)
    assert found("gate", scope="home") == [update.note.id] and memory.proposals() == []


def test_the_api_key_is_not_remembered(memory, monkeypatch):
    monkeypatch.setenv("SMALTI_API_KEY", "sk-Abc123456789")
    assert "sk-Abc" not in memory.remember("My key is sk-Abc123456789").note.text


@pytest.mark.parametrize("colour", ["red", "blue"])
def test_a_conflict_can_be_settled_in_words(memory, colour):
    for fact in ("My car is red.", "My car is blue."):
        memory.remember(fact)
    fact = f"Actually, my car is {colour}."
    memory.remember(fact, judged=dict.fromkeys(memory.rivals(fact), 1))
    assert texts(memory) == [f"My car is {colour}.\n"] and memory.proposals() == []


def test_a_conflict_lapses_when_the_new_fact_is_forgotten(memory):
    memory.remember("My car is red.")
    memory.forget(memory.remember("My car is blue.").note.id)
    assert memory.proposals() == []


def test_a_sentence_added_by_hand_is_corrected_and_dates_its_note(memory, folder):
    memory.add("The hob is gas.\n", "kitchen", date=datetime(2020, 1, 1))
    with (folder / "global/kitchen.md").open("a") as file:
        file.write("The oven is serviced in March.\n")
    assert memory.reindex() == 1 and memory.get("kitchen").updated.year > 2020
    assert memory.remember("Actually, the oven is serviced in May.").action == "replaced"


@pytest.mark.parametrize(
    ("old", "new", "asked"),
    [
        ("I live in York.", "I moved to Leeds.", "Where do I live?"),
        ("我住在杭州。", "我搬到成都了。", "我住哪？"),
    ],
)
def test_a_move_is_found_by_asking_where_one_lives(memory, old, new, asked):
    memory.remember(old)
    memory.remember(new, judged=dict.fromkeys(memory.rivals(new), 1))
    assert [hit.passage for hit in memory.search(asked)] == [new]


@pytest.mark.parametrize("sentence", ["", "Not there."])
def test_striking_what_a_note_lacks_changes_nothing(memory, sentence):
    memory.add("One. Two.", "n")
    with pytest.raises(NoteError, match="no sentence"):
        memory.forget("n", sentence=sentence)
