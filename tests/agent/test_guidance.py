import pytest

from smalti import Agent
from smalti.models import ScriptedModel
from smalti.skills import read_file
from support.steps import call, views

SKILL = "---\nname: 发票\ndescription: Use when: an invoice is checked\n---\nAdd 13% tax.\n"


def run(workspace, *replies, **options):
    return Agent(ScriptedModel([*replies, "Done."]), [read_file], workspace=workspace, **options).run("Go.")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_notes_are_followed_and_a_skill_is_listed_then_loaded(workspace, write, encoding):
    write("AGENTS.md", "Answer in euros.", encoding)
    write(".agents/skills/invoices/SKILL.md", SKILL.replace("\n", "\r\n"), encoding)
    write(".agents/skills/invoices/rates/2026.md", "Books: 9%")
    files = [
        call("load_skill", name="发票", file=file) for file in ("", "rates/2026.md", "../../../AGENTS.md")
    ]
    result = run(workspace, files)
    system, (body, rates, outside) = result.messages[0].content, views(result.messages)
    assert "Answer in euros." in system and "- 发票: Use when: an invoice is checked" in system
    assert "13%" not in system and body.startswith("Add 13% tax.") and "rates/2026.md" in body
    assert rates == "Books: 9%" and outside.startswith("Error")


def test_notes_further_down_come_once_with_a_file_there(workspace, write):
    write("shop/AGENTS.md", "Prices are in pence.")
    write("shop/old/a.txt", "5"), write("shop/b.txt", "6"), write("c.txt", "7")
    result = run(
        workspace, *(call("read_file", path=path) for path in ("c.txt", "shop/old/a.txt", "shop/b.txt"))
    )
    assert ["pence" in text for text in [result.messages[0].content, *views(result.messages)]] == [0, 0, 1, 0]


def test_long_notes_are_cut_and_say_where_they_go_on(workspace, write):
    write("AGENTS.md", "Be kind. " * 5000)
    system = run(workspace).messages[0].content
    assert len(system) < 5000 and "AGENTS.md goes on at offset" in system


def test_a_broken_skill_or_a_link_that_leads_out_is_left_out(workspace, write, tmp_path, caplog):
    write("skills/bad/SKILL.md", "No front matter.")
    (tmp_path / "private.md").write_text("secret")
    (workspace / "AGENTS.md").symlink_to(tmp_path / "private.md")
    result = run(workspace)
    assert "secret" not in result.messages[0].content and "load_skill" not in result.messages[0].content
    assert "skills/bad/SKILL.md" in caplog.text and "AGENTS.md is left out" in caplog.text


def test_a_folder_that_was_not_chosen_gives_no_guidance(workspace, write, monkeypatch):
    write("AGENTS.md", "Answer in euros.")
    monkeypatch.chdir(workspace)
    for result in (run(None), run(workspace, guidance=False)):
        assert "euros" not in result.messages[0].content
