import json

import pytest

from smalti.errors import SmaltiError
from smalti.planning import Plan


def test_a_plan_is_saved_edited_and_shown(tmp_path):
    steps = [
        {"id": 1, "task": "读 a.md"},
        {"id": 2, "steps": [{"id": "x", "task": "Use {{1}}, not \\{{name}}"}]},
    ]
    Plan(goal="Go.", steps=steps).save(path := tmp_path / "plan.json")
    assert json.loads(path.read_bytes())["version"] == 1
    path.write_bytes(path.read_text("utf-8").replace("a.md", "b.md").encode("utf-16"))
    assert str(Plan.load(path)) == "1. 读 b.md\n2. Step 2 (after 1)\n  x. Use {{1}}, not \\{{name}} (after 1)"


def nested(depth):
    return [{"id": "a", "task": "t", "steps": nested(depth - 1)}] if depth else []


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (
            {"steps": [{"id": "a", "task": "{{b}}"}, {"id": "b", "task": "t", "needs": ["a"]}]},
            "wait for each other",
        ),
        ({"steps": [{"id": "a", "task": "t", "needs": ["z"]}]}, "no such step"),
        ({"steps": [{"id": "a", "task": "t"}, {"id": "A", "task": "t"}]}, "2 steps have the id"),
        ({"steps": [{"id": "../a", "task": "t"}]}, "steps.0.id"),
        ({"steps": [{"id": "a"}]}, "needs a task"),
        ({"steps": [{"id": "a", "task": "t", "neds": []}]}, "neds"),
        ({"steps": nested(6)}, "deep"),
        ({"steps": [{"id": n, "task": "t"} for n in range(201)]}, "more than 200"),
        ({"steps": nested(1), "version": 2}, "newer"),
    ],
)
def test_a_wrong_plan_is_refused_with_the_cause(tmp_path, saved, cause):
    (path := tmp_path / "plan.json").write_text(json.dumps({"goal": "Go.", **saved}))
    with pytest.raises(SmaltiError, match=cause):
        Plan.load(path)
