import asyncio
import json

import pytest

from smalti.tools import execute
from support.calls import call, error, facts_for, output


def echo(
    text: str, path: str = "", count: int = 1, loud: bool = False, tags: list[str] = (), size: float = 0
):
    return {"text": text, "path": path, "count": count, "loud": loud, "tags": tags, "size": size}


@pytest.mark.parametrize(
    ("args", "name", "value"),
    [
        ('{"text": "a"}', "text", "a"),
        ({" text ": " a "}, "text", " a "),
        ({"text": "", "path": " a.txt "}, "path", "a.txt"),
        ({"text": "", "count": "2000"}, "count", 2000),
        ({"text": "", "count": 2.0}, "count", 2),
        ({"text": "", "size": "1.5"}, "size", 1.5),
        ({"text": "", "loud": "True"}, "loud", True),
        ({"text": "", "tags": '["a", "b"]'}, "tags", ["a", "b"]),
        ({"text": "", "tags": "txt"}, "tags", ["txt"]),
        ({"text": "", "count": None}, "count", 1),
    ],
)
def test_a_slip_with_one_reading_is_repaired_and_reported(workspace, args, name, value):
    message = call(echo, workspace, args)
    assert json.dumps(message.result.output[name]) == json.dumps(value)
    assert len(message.repairs) == 1


@pytest.mark.parametrize(
    "args",
    [
        {},
        {"text": None},
        {"text": "", "count": "two"},
        {"text": "", "count": True},
        {"text": "", "count": 1.5},
        {"text": "", "size": "nan"},
        {"text": "", "loud": "maybe"},
        {"text": "", "colour": "red"},
    ],
)
def test_anything_else_is_an_error_that_lists_the_parameters(workspace, args):
    failure = error(echo, workspace, **args)
    assert failure.code == "INVALID_ARGUMENT"
    assert "echo takes text, path (optional)" in failure.message


def test_a_tool_name_is_trimmed_but_never_guessed(workspace):
    facts = facts_for(workspace, [echo])
    assert asyncio.run(execute("1", " echo ", {"text": ""}, facts)).status == "success"
    assert "The tools are: echo" in asyncio.run(execute("1", "eco", {"text": ""}, facts)).view


@pytest.mark.parametrize(
    ("raised", "code"),
    [
        (FileNotFoundError("gone"), "FILE_NOT_FOUND"),
        (PermissionError("no"), "PERMISSION_DENIED"),
        (TimeoutError(), "TIMEOUT"),
        (ValueError("file not found: timeout"), "EXECUTION_ERROR"),
        (SystemExit(1), "EXECUTION_ERROR"),
        (StopIteration(), "EXECUTION_ERROR"),
    ],
)
def test_the_code_comes_from_the_kind_of_failure(workspace, raised, code):
    def fail():
        raise raised

    assert error(fail, workspace).code == code


@pytest.mark.parametrize(
    ("value", "expected"),
    [(float("nan"), None), ({1}, [1]), (range(2), "range(0, 2)"), ("bad \udcff", "bad \udcff")],
)
def test_any_return_value_becomes_json(workspace, value, expected):
    def give():
        return value

    assert output(give, workspace) == {"result": expected}
