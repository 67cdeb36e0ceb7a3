import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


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
        ("tools.md", "{'result': 100.0}\n"),
        ("calling.md", "One moment. clock\n"),
        ("architecture.md", ""),
        ("safety.md", ""),
        ("long-work.md", "14\n"),
        ("memory.md", "Actually, the oven is serviced in May. 2\n"),
        ("plans.md", "42\n"),
        ("moving.md", "17 sacks.\n"),
        ("../CONTRIBUTING.md", "olleH\n"),
    ],
)
def test_examples_run(page, printed, capsys):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)
    assert capsys.readouterr().out == printed
