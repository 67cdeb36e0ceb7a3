import re
from pathlib import Path

import pytest

from support.chat_server import calls, says

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
LIFE_OF_A_RUN = re.search("```text\n(.*)", (ROOT / "docs/reading.md").read_text(encoding="utf-8"))[1]


def run_examples(page):
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        exec(example, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists()
        if anchor:
            text = (page.parent / target).read_text(encoding="utf-8")
            assert f"#-{anchor}\n" in re.sub("[.`]", "", text.lower()).replace(" ", "-")


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("tools.md", "{'result': 100.0}\nchecked\n"),
        ("calling.md", "One moment. clock\n"),
        ("extensions.md", "Error: This agent may not write files.\nThe tokens are used up.\n"),
        ("streaming.md", "The flour comes on Friday. (unchecked)\n['success', 'success'] run_ended\n"),
        ("reading.md", f"{LIFE_OF_A_RUN} ['expression']\n"),
        ("reading.zh.md", f"{LIFE_OF_A_RUN} ['expression']\n"),
        ("answers.md", "checked call\n"),
        ("safety.md", ""),
        ("output.md", "14\n"),
        ("memory.md", "The gate code is now 9020. 2\n"),
        ("plans.md", "42\n"),
        ("moving.md", "17 sacks.\n"),
        ("../CONTRIBUTING.md", "checked\nolleH\n"),
    ],
)
def test_examples_run(page, printed, capsys):
    run_examples(ROOT / "docs" / page)
    assert capsys.readouterr().out == printed


@pytest.mark.parametrize(("page", "grain"), [("README.md", "rye"), ("README.zh.md", "黑麦")])
def test_the_first_example_hands_its_function_to_the_model(page, grain, server, monkeypatch, capsys):
    monkeypatch.setenv("SMALTI_BASE_URL", server.url)
    server.will(calls("sacks_left", grain=grain), lambda body: says(body["messages"][-1]["content"]))
    run_examples(ROOT / page)
    assert re.fullmatch(r"success \D*17\D*", capsys.readouterr().out)
