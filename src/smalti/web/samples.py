"""Two inputs to try a tool with: one that should work, and one that should fail."""

from itertools import islice
from typing import Any

from pydantic import BaseModel

from smalti.skills import SKILLS
from smalti.tools import ExistingFile, Tool, Workspace
from smalti.tools.schema import Schema, alternatives, fixed_values

_SCRATCH = "smalti-sample.txt"
"""The only file that a sample changes."""
_TEXT = "rye\nwheat\n"
_NEEDING_SCRATCH = ("edit_file", "delete", "local_file_search")
_FILES_LOOKED_AT = 2000
_CODE = "def double(n):\n    return 2 * n"

# The normal arguments of a built-in tool, and what the error sample changes. Files to read are looked for.
_WRITTEN: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "calculator": ({"expression": "(18 + 6) * 7"}, {"expression": "12 / 0"}),
    "local_file_search": ({"query": "wheat"}, {"root_dir": "no-such-folder"}),
    "ls": ({"path": "."}, {"path": ".."}),
    "glob": ({"pattern": "**/*.md"}, {"path": ".."}),
    "grep": ({"pattern": "[0-9]+"}, {"path": ".."}),
    "write_file": ({"path": _SCRATCH, "content": _TEXT}, {"path": f"../{_SCRATCH}"}),
    "edit_file": ({"path": _SCRATCH, "old": "rye", "new": "spelt"}, {"old": "not in the file"}),
    "delete": ({"path": _SCRATCH}, {"path": f"../{_SCRATCH}"}),
    "format_converter": ({"text": "rye: 17\nwheat: 42", "target_format": "json"}, {"target_format": "wav"}),
    "execute": ({"command": "ls"}, {"timeout_seconds": -1}),
    "run_python": ({"code": "print(sum(range(101)))"}, {"code": None}),
    "python_sandbox": ({"code": "print(sum(range(101)))"}, {"code": None}),
    "python_unit_test_sandbox": (
        {"code": _CODE, "tests": [{"expression": "double(4)", "expected": 8}]},
        {"tests": []},
    ),
    "web_search": ({"query": "sourdough starter"}, {"query": ""}),
    "web_fetch": ({"url": "https://example.com"}, {"url": "ftp://example.com"}),
}
_OF_TYPE: dict[str, Any] = {"integer": 1, "number": 1.5, "boolean": True, "array": [], "null": None}
_OF_FORMAT = {"date": "2030-01-31", "date-time": "2030-01-31T09:00:00"}


class Samples(BaseModel):
    normal: dict[str, Any]
    error: dict[str, Any]


def samples_for(tool: Tool, workspace: Workspace) -> Samples:
    if tool.function is SKILLS.get(tool.name) and tool.name in _WRITTEN:
        normal, changes = _WRITTEN[tool.name]
        return Samples(normal=normal, error=normal | changes)
    normal, error = _value_for(tool.parameters), None
    for name, kind in tool.groundings.items():
        if isinstance(kind, ExistingFile) and name in normal:
            missing = f"no-such-file{next(iter(kind.suffixes), '.txt')}"
            fitting = filter(kind.takes, islice(workspace.walk(), _FILES_LOOKED_AT))
            is_harmless = tool.options.read_only or tool.function in SKILLS.values()
            normal[name] = next(fitting, missing) if is_harmless else _SCRATCH
            error = normal | {name: missing}
    return Samples(normal=normal, error=error or ({} if normal else {"no_such_parameter": 1}))


def prepare_for_sample(tool: Tool, arguments: dict[str, Any], workspace: Workspace) -> None:
    """A sample that needs the scratch file finds it, whatever ran before."""
    if tool.function is SKILLS.get(tool.name) and tool.name in _NEEDING_SCRATCH:
        scratch = workspace.target(_SCRATCH)
        is_ours = not scratch.exists() or scratch.read_bytes() == _TEXT.replace("rye", "spelt").encode()
        if is_ours and arguments == _WRITTEN[tool.name][0]:
            scratch.write_bytes(_TEXT.encode())


def _value_for(schema: Schema) -> Any:
    schema = alternatives(schema)[0]
    if given := schema.get("examples") or fixed_values(schema):
        return given[0]
    if schema.get("type") == "object":
        members = schema.get("properties", {})
        return {name: _value_for(members.get(name, {})) for name in schema.get("required", [])}
    plain = _OF_TYPE.get(schema.get("type", ""), _OF_FORMAT.get(schema.get("format", ""), "text"))
    return schema.get("minimum", plain)
