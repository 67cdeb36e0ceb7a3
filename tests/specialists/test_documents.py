import math
import os

import pytest

from smalti import Agent
from smalti.agent.journal import journal_path, read_journal
from smalti.evidence import Calculation, Quote
from smalti.messages import Usage
from smalti.models import ScriptedModel
from smalti.models.base import Completion
from smalti.skills import toolset
from support import documents

ASK = "ask_files()"
FEE = "Words: 85\nAnswer: The mooring fee is 85."


@pytest.fixture(autouse=True)
def papers(write):
    write("harbour.pdf", documents.pdf("Harbour rules\nNo swimming.", "The mooring fee is 85 a month."))


def test_a_checked_answer_ends_the_run_and_cites_the_page(ask):
    result = ask("What is the mooring fee?", ASK, FEE, "yes")
    assert (result.answer, result.assurance) == ("The mooring fee is 85.", "checked")
    assert result.evidence == [Quote(path="harbour.pdf", text="The mooring fee is 85 a month.", page=2)]


def test_its_replies_are_journalled_and_counted(ask):
    replies = [Completion(text, usage=Usage(completion_tokens=5)) for text in (ASK, FEE, "yes")]
    result = ask("What is the mooring fee?", *replies)
    kept = [
        event.raw for event in read_journal(journal_path(result.run_id)) if event.type == "model_consulted"
    ]
    assert (kept, result.usage.completion_tokens) == ([FEE, "yes"], 15)


@pytest.mark.parametrize(
    "replies",
    [
        ["Words: none"],
        [FEE, "no"],
        ["Words: 120\nAnswer: The mooring fee is 120."] * 2,
        ["Words: 85\nAnswer: It is 58."] * 2,
        ["Words: 85\nAnswer: It is 85, paid to Marlow."] * 2,
        ["Words: 85\nCalculate: 85 + 777"] * 2,
    ],
)
def test_what_cannot_be_shown_is_not_found_and_the_nearest_is_given(ask, replies):
    result = ask("What is the winter mooring fee?", ASK, *replies)
    assert (result.assurance, result.evidence[0].page) == ("not_found", 2)
    assert result.answer.startswith("I did not find")


@pytest.mark.parametrize(("name", "assurance"), [("scripted", "checked"), ("smol3", "not_found")])
def test_the_second_look_goes_by_its_probability_and_the_family(ask, monkeypatch, name, assurance):
    monkeypatch.setattr(ScriptedModel, "name", name)
    verdict = Completion("yes", first_token_odds={"yes": 0.6, "Yes": 0.1, "no": 0.3})
    assert ask("What is the mooring fee?", ASK, FEE, verdict).assurance == assurance


def test_a_server_that_takes_no_grammar_is_sent_none(ask):
    for calling in ("native", "guided"):
        look = ask("Mooring fee?", ASK, FEE, "yes", calling=calling).requests[-1]
        assert bool(look.grammar) == ("logprobs" in look.sampling) == (calling == "guided")


def test_not_found_is_said_in_the_users_language(ask):
    assert ask("泊位费多少？", ASK, "What is the mooring fee?", "Words: none").answer.startswith(
        "在你的文件里没有找到"
    )


@pytest.mark.parametrize(
    ("expression", "result", "answer"),
    [
        ("85 / 3", 85 / 3, "It is 28.33."),
        ("31 January 2027 + 1 month", "2027-02-28", "It is 28 February 2027."),
        ("2027-01-31 - 2027-01-01", 30, "It is 30 days."),
    ],
)
def test_code_does_the_sums(ask, write, expression, result, answer):
    write("mooring.txt", "The mooring is paid until 31 January 2027.")
    replies = [f"Words: 85\nCalculate: {expression}", f"Answer: {answer}", "yes"]
    worked = ask("About my mooring?", ASK, *replies).evidence[-1]
    assert isinstance(worked, Calculation) and (
        worked.result == result or math.isclose(worked.result, result)
    )


def test_a_later_note_is_shown_last_with_its_date(ask, write):
    os.utime(write("z.md", "The regatta is in May."), (1.7e9, 1.7e9))
    write("a.md", "The regatta has moved to June.")
    prompt = ask("When is the regatta?", ASK, "Words: none").prompts[1]
    assert prompt.index("[z.md, 2023-11-1") < prompt.index("[a.md, 20")


def test_a_rows_cells_are_shown_with_their_columns(ask, write):
    write("r.md", "|  | Year |  |\n|---|---|---|\n|  | 2022 | 2021 |\n| Berths | 41 | 38 |\n")
    result = ask("Berths in 2021? See r.md.", ASK, "Words: 38\nAnswer: There were 38.", "yes")
    assert "| Berths | Year 2022: 41 | 2021: 38 |" in result.prompts[1]
    assert result.evidence == [Quote(path="r.md", text="| Berths | 41 | 38 |", line=4)]


def test_an_unreadable_file_and_a_missing_embedder_are_named(ask, write):
    write("deeds.docx", b"not a zip")
    for number in range(3):
        write(f"{number}.md", "Tides.")
    answer = ask("Who owns the pier?", ASK, "Words: none").answer
    assert "deeds.docx is damaged" in answer and "words alone" in answer


def test_a_named_file_that_is_missing_is_not_answered_from_another(ask):
    result = ask("What is the mooring fee in marina.pdf?", ASK, "no")
    assert (result.assurance, result.answer) == ("not_found", "The file marina.pdf was not found.")


def test_a_follow_up_is_written_out_in_full(ask):
    first = ask("May I swim in the harbour?", "No.")
    result = ask("And its fee?", ASK, "What is the mooring fee?", FEE, "yes", history=first.history)
    assert "May I swim" in result.prompts[1] and "Question: What is the mooring fee?" in result.prompts[2]


def test_with_a_question_of_its_own_the_model_goes_on(ask, workspace):
    steps = [
        'ask_files(question="Mooring fee?")',
        "yes",
        FEE,
        "yes",
        'write_file(path="f.txt", content="85")',
    ]
    result = ask("Save the mooring fee as f.txt.", *steps, "I saved 85 as f.txt.")
    assert (result.assurance, [item.kind for item in result.evidence]) == ("checked", ["quote", "file"])


def test_a_run_that_broke_off_inside_a_specialist_is_resumed(workspace):
    stopped = Agent(ScriptedModel([ASK, FEE]), toolset(), workspace=workspace).run("Mooring fee?")
    resumed = Agent(ScriptedModel([FEE, "yes"]), toolset(), workspace=workspace).resume(stopped.run_id)
    assert (stopped.status, resumed.assurance) == ("model_error", "checked")


def test_a_file_longer_than_the_window_is_summarised_in_parts(workspace, write):
    write("log.txt", "".join(f"Entry {number} was calm.\n" for number in range(3000)))
    model = ScriptedModel(['summarise(path="log.txt")', *["It was calm, 4242 times."] * 20])
    result = Agent(model, toolset(), workspace=workspace).run("Sum up log.txt.")
    prompts = [request.messages[-1].content for request in model.requests[1:]]
    assert max(map(len, prompts)) <= 6000 and all(f"Entry {n} was" in "".join(prompts) for n in range(3000))
    assert result.assurance == "unchecked" and result.answer.endswith("does not have the figure 4242.")
