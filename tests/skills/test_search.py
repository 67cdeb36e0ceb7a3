import pytest

from smalti.skills import local_file_search
from support.calls import error, output


@pytest.fixture(autouse=True)
def notes(write):
    write("notes/boat.md", "# Boat\n\nThe mooring was moved to the east pier.\n")
    write("notes/PIER.TXT", "The pier closes at dusk.\n")
    write("笔记/会议.md", "下周三讨论仓库搬迁的预算，请财务部门提前准备好相关材料。\n", "gbk")
    write("notes/broken.txt", bytes(range(256)) * 8)
    write("data.log", "mooring,fee\n")


def paths(workspace, query, **args):
    return [hit["path"] for hit in output(local_file_search, workspace, query=query, **args)["results"]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("east pier", ["notes/boat.md", "notes/PIER.TXT"]),
        ("MOORINGS", ["notes/boat.md"]),
        ("moving", ["notes/boat.md"]),
        ("ｄｕｓｋ", ["notes/PIER.TXT"]),
        ("仓库搬迁什么时候讨论", ["笔记/会议.md"]),
        ("库", ["笔记/会议.md"]),
        ("oat", []),
        ("(.*", None),
    ],
)
def test_queries(workspace, query, expected):
    if expected is None:
        assert error(local_file_search, workspace, query=query).code == "INVALID_ARGUMENT"
    else:
        assert paths(workspace, query) == expected


def test_a_hit_says_where_it_is(workspace):
    (hit,) = output(local_file_search, workspace, query="mooring")["results"]
    assert (hit["line_number"], hit["matched_terms"]) == (3, ["mooring"])
    assert "east pier" in hit["snippet"]


def test_folder_types_and_count_narrow_the_search(workspace):
    assert paths(workspace, "mooring", file_types=[".LOG"]) == ["data.log"]
    assert paths(workspace, "pier", root_dir="笔记") == []
    assert len(paths(workspace, "pier", top_k=1)) == 1
    assert error(local_file_search, workspace, query="a", root_dir="gone").code == "FILE_NOT_FOUND"
    assert error(local_file_search, workspace, query="a", top_k=51).code == "INVALID_ARGUMENT"


def test_ties_are_in_order_of_path(workspace, write):
    for name in ("z.md", "a/b.md", "c.md"):
        write(name, "anchor")
    assert paths(workspace, "anchor") == ["a/b.md", "c.md", "z.md"]
