from smalti.course.schema_audit import ISSUE_KINDS, audit_schema
from smalti.tools import Tool


def weigh(item: str, grams: float = 1, note=None, unit: str | None = None, data_root: str = ""):
    """Weigh it."""


def test_a_functions_own_schema_has_no_issue():
    report = audit_schema(weigh, Tool(weigh).parameters)
    assert ([report[kind] for kind in ISSUE_KINDS], report["injected"]) == ([[]] * 4, ["data_root"])


def test_each_kind_of_difference_is_named():
    types = {"item": "string", "grams": "integer", "note": "string", "colour": "string"}
    report = audit_schema(weigh, {"properties": {n: {"type": t} for n, t in types.items()}, "required": []})
    assert {kind: report[kind] for kind in ISSUE_KINDS} == {
        "missing_in_config": ["unit"],
        "extra_in_config": ["colour"],
        "type_mismatches": [{"parameter": "grams", "configured": "integer", "inferred": "number"}],
        "required_mismatches": [{"parameter": "item", "configured": False, "inferred": True}],
    }
