"""The tutorials' commands run for real, with a scripted server in the model's place."""

import os
import sys
from pathlib import Path

import pytest
from PIL import Image

from support.chat_server import calls, says
from support.tutorial import follow

DOCS = Path(__file__).parents[1] / "docs"
WORDS = {
    "tutorial.md": ("60 days", "sales", "cups.png", "tea, sum(cups)", "oolong"),
    "tutorial.zh.md": ("60 天", "销量", "杯数.png", "茶, sum(杯数)", "乌龙茶"),
}


@pytest.mark.parametrize("page", WORDS)
def test_it_leads_to_a_checked_answer_a_chart_and_ones_own_tool(page, server):
    notice, table, chart, columns, tea = WORDS[page]
    server.will(
        *(calls("ask_files"), says(f"Words: {notice}\nAnswer: {notice}"), says("yes")),
        *(calls("ask_files"), says("Words: none\nAnswer: NOT FOUND")),
        calls("make_files", steps=[f"chart {table}.csv -> {chart}"]),
        says("bar | Tea | Tea | Cups"),
        *[says(f"SELECT {columns} FROM {table} GROUP BY 1")] * 2,
        *(calls("tins_left", tea=tea), says("6")),
    )
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = follow(DOCS / page, installs=False, env=os.environ | {"PATH": path, "SMALTI_BASE_URL": server.url})
    assert done.returncode == 0, done.stderr
    assert [done.stderr.count(mark) for mark in "✓✗"] == [2, 1], done.stderr
    assert done.stdout.startswith(notice) and "6\nchecked ['tins_left']\n" in done.stdout
    assert Image.open(Path("shop", chart)).size == (1200, 750)
