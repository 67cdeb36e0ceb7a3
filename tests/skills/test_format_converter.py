import json
from pathlib import Path

import pytest

from smalti.skills import format_converter
from support.calls import error, output


def convert(workspace, text, target="markdown", **args):
    result = output(format_converter, workspace, text=text, target_format=target, **args)
    path = Path(result["generated_file_path"])
    assert path.read_text(encoding="utf-8") == result["formatted_text"]
    return path.relative_to(workspace).as_posix(), result["formatted_text"]


def test_lines_become_a_list(workspace):
    assert convert(workspace, "茶\r\n\n- 米\n") == ("converted.md", "- 茶\n- 米")


@pytest.mark.parametrize(
    ("text", "value"),
    [("名称：茶\ntime: 10:30", {"名称": "茶", "time": "10:30"}), ('{"a": [1, true]}', {"a": [1, True]})],
)
def test_pairs_and_json_become_json(workspace, text, value):
    name, written = convert(workspace, text, "JSON")
    assert (name, json.loads(written)) == ("converted.json", value)


@pytest.mark.parametrize("text", ["a: 1\na: 2", "no pair", '{"a": 1', " "])
def test_text_with_no_one_reading_is_refused(workspace, text):
    assert error(format_converter, workspace, text=text, target_format="json").code == "INVALID_ARGUMENT"
    assert not list(workspace.iterdir())


def test_an_unknown_format_is_refused(workspace):
    assert error(format_converter, workspace, text="a", target_format="xml").code == "UNSUPPORTED_FORMAT"


def test_the_file_lands_in_the_workspace_and_overwrites_nothing(workspace, write):
    kept = write("list.md", "mine")
    (workspace / "list(1).md").symlink_to(workspace.parent / "outside.md")
    assert convert(workspace, "a", output_filename="../../list.txt")[0] == "list(2).md"
    assert kept.read_text() == "mine"
    assert not (workspace.parent / "outside.md").exists()
