import pytest

from smalti.files.writers.word import write_word
from smalti.memory import Memory
from smalti.models.base import Completion
from smalti.skills import toolset

FEE = ["Words: 85\nAnswer: The fee is 85.", "yes"]


@pytest.fixture
def choose(ask, write):
    write("harbour.md", "The mooring fee is 85.")
    return lambda request, *replies, **options: ask(request, *replies, live=True, calling="guided", **options)


def odds(**chances):
    return Completion(max(chances, key=chances.get), first_token_odds=chances)


def test_talk_is_answered_without_the_tools_or_the_files(choose):
    result = choose("Say hello in French.", "translate", "Bonjour.")
    system, request = result.requests[1].messages
    assert (result.answer, result.assurance, result.requests[1].grammar) == ("Bonjour.", "unchecked", None)
    assert request.content == "Say hello in French." and "read_file" not in system.content


@pytest.mark.parametrize(
    ("request_", "kind"),
    [("The fee?", "lookup"), ("The fee?", odds(tr=0.7, lookup=0.3)), ("The fee in harbour.md?", "math")],
)
def test_a_question_goes_to_the_files_unless_it_is_surely_something_else(choose, request_, kind):
    result = choose(request_, kind, *FEE)
    assert ([call.name for call in result.tool_calls], result.assurance) == (["ask_files"], "checked")


def test_general_knowledge_goes_to_the_files_only_where_they_speak_of_it(choose, write, multilingual):
    for name, text in enumerate(["Dogs must be on a lead.", "Choir is on Mondays.", "Rye is sold out."]):
        write(f"{name}.md", text)
    assert choose("What does mooring cost?", "trivia", *FEE).assurance == "checked"
    assert choose("Who wrote Hamlet?", "trivia", "Shakespeare.").tool_calls == []


def test_a_summary_is_of_the_file_that_the_model_picks(choose, write):
    write("tides.md", "The tide is high at noon.")
    result = choose("Sum up my notes on the sea.", "overview", "tides.md", "High tide is at noon.")
    assert result.evidence[0].path == "tides.md" and "noon" in result.prompts[2]


@pytest.mark.parametrize(
    ("request_", "choices"),
    [
        ("Keep it.", ["save", "edit"]),
        ("Hm?", ["what"]),
        ("Put it in a.md.", ["translate", "write nothing -> a.md"]),
    ],
)
def test_anything_else_gets_all_the_tools(choose, request_, choices):
    result = choose(request_, *choices, 'write_file(path="a.md", content="x")', "Answer: Saved.")
    assert "write_file" in result.requests[len(choices)].grammar


def test_work_on_files_goes_to_its_specialist_with_the_name_as_the_user_gave_it(choose, workspace):
    result = choose("把harbour.md转存为港口.docx", "translate", "yes", "convert harbour.md -> 港口.docx")
    assert '"港口.docx"' in result.requests[2].grammar and (workspace / "港口.docx").exists()
    assert (result.assurance, [call.name for call in result.tool_calls]) == (
        "checked",
        ["make_files", "apply_changes"],
    )


def test_to_update_a_word_file_is_to_replace_words_in_it(choose, workspace):
    write_word(workspace / "fees.docx", "The fee is 85.")
    result = choose(
        "The fee in fees.docx is now 90.", "save", "update fees.docx -> fees.docx", '"85" -> "90"'
    )
    assert result.assurance == "checked" and "“90”" in result.answer


def test_a_question_about_a_missing_file_is_still_a_question(choose):
    assert choose("What is in gone.pdf?", "lookup", "none", "no").assurance == "not_found"


def test_a_claim_of_a_change_that_was_not_made_is_not_passed_on(choose):
    failing = 'edit_file(path="harbour.md", old="58", new="90")'
    for replies in (["Tool: none\nAnswer: I raised it."] * 2, [failing, "Answer: I raised it."]):
        result = choose("Raise the fee to 90.", "save", "edit", *replies)
        assert result.assurance == "not_done" and "raised" not in result.answer


def test_beside_a_tool_of_the_users_the_model_sees_them_all_at_once(choose):
    def tide():
        return "noon"

    assert choose("High tide?", "tide()", "Answer: At noon.", tools=[*toolset(), tide]).answer == "At noon."


def test_pasted_text_is_not_looked_for_in_the_files(choose):
    assert choose("Sum this up.\n\nThe tide was high.", "Tool: none\nAnswer: High tide.").tool_calls == []


def test_what_the_conversation_has_said_needs_no_file(choose):
    history = choose("My boat is Petrel.", "chat", "Noted.").history
    result = choose("Which boat is mine?", "lookup", "yes", "Petrel.", history=history)
    assert (result.answer, result.tool_calls) == ("Petrel.", [])


def test_a_fact_is_kept_and_a_recalled_one_is_corrected(choose, tmp_path):
    memory = Memory(tmp_path / "notes")
    for fact, both_hold in (("The gate code is 4471.", []), ("The gate code is 9020.", ["no"])):
        result = choose(fact, "fact", f'remember(fact="{fact}")', *both_hold, memory=memory)
        assert "edit_file" not in result.requests[1].grammar
    assert [note.text.strip() for note in memory.notes()] == ["The gate code is 9020."]


def test_a_terse_request_is_not_kept_as_a_fact(choose, tmp_path):
    memory = Memory(tmp_path / "notes")
    assert choose("mooring fee", "request", "lookup", *FEE, memory=memory).assurance == "checked"
    assert not list(memory.notes())
