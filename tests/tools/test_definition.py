import functools
from datetime import date
from enum import Enum
from typing import Literal

import pytest
from pydantic import BaseModel

from smalti.errors import SmaltiError, UsageError
from smalti.tools import Tool, Workspace, load_functions
from support.calls import error, output


class Size(Enum):
    small = "s"
    large = "l"


class Guest(BaseModel):
    name: str
    title: str = ""


def book(day: date, guest: Guest, size: Size = Size.small, meal: Literal["tea", "lunch"] | None = None):
    """Book a table.

    Args:
        day: When to come
    """
    return f"{day:%A}, {guest.name}, {size.name}, {meal}"


def test_hints_docstring_and_defaults_give_the_schema():
    guest = {"name": {"type": "string"}, "title": {"type": "string", "default": ""}}
    assert Tool(book).schema["function"] == {
        "name": "book",
        "description": "Book a table.",
        "parameters": {
            "type": "object",
            "properties": {
                "day": {"type": "string", "format": "date", "description": "When to come"},
                "guest": {"type": "object", "properties": guest, "required": ["name"]},
                "size": {"type": "string", "enum": ["s", "l"], "default": "s"},
                "meal": {"type": "string", "enum": ["tea", "lunch"]},
            },
            "required": ["day", "guest"],
        },
    }


def test_the_function_gets_the_types_that_it_asks_for(workspace):
    result = output(book, workspace, day="2030-01-01", guest={"name": "A"}, size="l")
    assert result == {"result": "Tuesday, A, large, None"}


def test_injected_parameters_never_reach_the_model(workspace):
    def where(name: str, data_root: str, output_dir, space: Workspace):
        return [data_root, str(output_dir), str(space.root)]

    assert list(Tool(where).parameters["properties"]) == ["name"]
    assert output(where, workspace, name="a") == {"result": [str(workspace)] * 3}
    assert error(where, workspace, name="a", data_root="/").code == "INVALID_ARGUMENT"


class Adder:
    def add(self, a: int, b: int = 1):
        return a + b

    def __call__(self, a: int):
        return a + 1


async def add_later(a: int):
    return a + 1


def add_oddly(a, /, schema: int = 1, *others, _id: int = 0, **more):
    return a + schema + _id


@pytest.mark.parametrize(
    "function", [Adder().add, Adder(), functools.partial(Adder().add, b=1), add_later, add_oddly]
)
def test_any_callable_is_a_tool(function, workspace):
    assert output(function, workspace, a=2) == {"result": 3}


def test_what_cannot_be_a_tool_is_named():
    def needs_an_object(adder: Adder):
        pass

    with pytest.raises(UsageError, match="needs_an_object cannot be a tool"):
        Tool(needs_an_object)
    with pytest.raises(UsageError, match="needs a name"):
        Tool(lambda: 1)


def test_a_file_gives_its_own_public_functions(write):
    source = "from __future__ import annotations\nfrom os.path import join\ndef a(x: int): ...\ndef _b(): ..."
    (function,) = load_functions(write("mine.py", source))
    assert Tool(function).parameters["properties"] == {"x": {"type": "integer"}}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def a(:", "SyntaxError"),
        ("\nimport not_installed_here", "ModuleNotFoundError on line 2"),
        ("raise SystemExit(3)", "SystemExit"),
        ("x = 1", "no public function"),
    ],
)
def test_a_file_that_gives_no_tools_says_why(write, source, cause):
    with pytest.raises(SmaltiError, match=cause):
        load_functions(write("mine.py", source))
