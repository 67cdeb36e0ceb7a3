import json
import zipfile

import pytest

from smalti.evaluation.bfcl.cases import SETS
from smalti.evaluation.bfcl.scoring import are_right
from smalti.messages import ToolCall
from support.chat_server import calls, says
from support.command import smalti

PARAMETERS = {
    "loaf": {"type": "string"},
    "kilos": {"type": "float"},
    "trays": {"type": "array", "items": {"type": "integer"}},
    "oven": {"type": "dict", "properties": {"fuel": {"type": "string"}, "fan": {"type": "boolean"}}},
}
BAKE = {
    "name": "bake",
    "description": "",
    "parameters": {"type": "dict", "properties": PARAMETERS, "required": ["loaf"]},
}
ALLOWED = {
    "loaf": ["Dark Rye"],
    "kilos": [2.0],
    "trays": ["", [1, 2]],
    "oven": ["", {"fuel": ["gas"], "fan": ["", True]}],
}


@pytest.mark.parametrize(
    ("changes", "is_right"),
    [
        ({}, True),
        ({"loaf": "dark-rye", "kilos": 2, "trays": [1, 2], "oven": {"fuel": "GAS"}}, True),
        ({"loaf": "rye"}, False),
        ({"kilos": "2.0"}, False),
        ({"kilos": None}, False),
        ({"trays": [2, 1]}, False),
        ({"trays": [1.0, 2.0]}, True),
        ({"oven": {"fan": True}}, False),
        ({"oven": {"fuel": "gas", "door": 1}}, False),
        ({"salt": 1}, False),
    ],
)
def test_a_call_is_judged_by_the_leaderboards_rules(changes, is_right):
    args = {k: v for k, v in ({"loaf": "Dark Rye", "kilos": 2.0} | changes).items() if v is not None}
    assert are_right([ToolCall(name="bake", args=args)], [("bake", ALLOWED)], [BAKE]) == is_right


@pytest.mark.parametrize(("loaves", "is_right"), [("ba", True), ("a", False), ("aa", False), ("abb", False)])
def test_several_calls_may_come_in_any_order(loaves, is_right):
    made = [ToolCall(name="bake", args={"loaf": loaf}) for loaf in loaves]
    assert are_right(made, [("bake", {"loaf": [loaf]}) for loaf in "ab"], [BAKE]) == is_right


def test_eval_samples_each_set_of_the_wheel_and_judges_the_first_reply(server, tmp_path):
    with zipfile.ZipFile(wheel := tmp_path / "bfcl_eval.whl", "w") as archive:
        for name in SETS.values():
            ids, asked = [f"{name}_{n}" for n in range(5)], [[{"role": "user", "content": name}]]
            cases = [{"id": i, "question": asked, "function": [BAKE | {"name": "oven.bake"}]} for i in ids]
            truths = [{"id": i, "ground_truth": [{"oven.bake": {"loaf": ["rye"]}}]} for i in ids]
            for folder, entries in (("", cases), ("possible_answer/", truths)):
                archive.writestr(
                    f"bfcl_eval/data/{folder}BFCL_v4_{name}.json", "\n".join(map(json.dumps, entries))
                )
    server.will(
        lambda body: (
            says("No.") if body["messages"][-1]["content"] == "multiple" else calls("oven_bake", loaf="Rye")
        )
    )
    (result,) = json.loads(smalti("eval", wheel, "--base-url", server.url, "--limit", 8, "--json").stdout)[
        "results"
    ]
    solved = {kind: score["solved"] for kind, score in result["by_kind"].items()}
    assert (solved, len(server.bodies)) == ({"simple": 2, "multiple": 0, "parallel": 2, "irrelevance": 0}, 8)
    assert server.bodies[0]["tools"][0]["function"]["parameters"]["properties"]["kilos"] == {"type": "number"}


def test_another_wheel_is_refused(write):
    assert "pip download" in smalti("eval", write("other.whl", "text")).stderr
