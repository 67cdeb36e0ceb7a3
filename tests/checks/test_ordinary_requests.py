"""No check may reject, alter or withhold a right reply."""

import re
import shutil
from pathlib import Path

import pytest
import yaml

from smalti import Agent
from smalti.agent import allow_all
from smalti.models import ScriptedModel
from smalti.skills import toolset
from smalti.text.language import language_of

CORPUS = yaml.safe_load(Path(__file__).with_name("ordinary.yaml").read_text(encoding="utf-8"))
CASES = [(group, *entry) for group, entries in CORPUS.items() for entry in entries]


def find_and_replace(old: str, new: str) -> dict:
    return {"replaced": 3}


def order_status(order: int) -> dict:
    return {"carrier": "Parcelway", "left": "2026-04-03"}


def test_the_corpus_is_large_and_in_both_languages():
    languages = [language_of(case[1]) for case in CASES]
    assert len(CASES) >= 150 and min(map(languages.count, ("en", "zh"))) >= 50


@pytest.mark.parametrize("calling", ["guided", "native"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case[1])
def test_a_right_reply_stands(case, calling, workspace):
    group, request, *replies = case
    shutil.copytree(Path(__file__).with_name("folder"), workspace, dirs_exist_ok=True)
    model = ScriptedModel(replies)
    tools = [*toolset(), find_and_replace, order_status]
    stream = Agent(model, tools, workspace=workspace, calling=calling, approve=allow_all).stream(request)
    discarded = [event.reason for event in stream if event.type == "reply_discarded"]
    result = stream.result
    answer = re.split("Answer: ", replies[-2] if replies[-1] == "yes" else replies[-1])[-1]
    assert (discarded, len(model.requests), result.answer) == ([], len(replies), answer)
    assert result.assurance in (["checked"] if group == "checked" else ["checked", "unchecked", "not_found"])
