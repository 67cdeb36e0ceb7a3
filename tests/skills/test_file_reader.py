import os

import pytest

from smalti.skills import file_reader, local_file_search, table_analyzer
from support.calls import call, error, output

NOTICE = "通知：本周五下午三点在二楼会议室召开季度总结会，请各部门准时参加。\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_any_encoding_and_line_end_gives_the_same_text(workspace, write, encoding):
    write("文档/通知.TXT", NOTICE.replace("\n", "\r\n"), encoding)
    expected = {"content": NOTICE, "num_chars": len(NOTICE), "source": "文档/通知.TXT", "truncated": False}
    assert output(file_reader, workspace, path="文档/通知.TXT") == expected


@pytest.mark.parametrize(("max_chars", "truncated"), [(3, True), (4, False)])
def test_a_long_file_is_cut_and_says_so(workspace, write, max_chars, truncated):
    write("a.txt", "abcd")
    message = call(file_reader, workspace, {"path": "a.txt", "max_chars": max_chars})
    assert message.result.output["truncated"] is truncated
    assert ("offset=3" in message.view) is truncated


@pytest.mark.parametrize("path", ["docs/a.md", "./docs/a.md", "docs\\a.md", "data/docs/a.md", "{}/docs/a.md"])
def test_spellings_of_a_path(workspace, write, path):
    write("docs/a.md", "text")
    assert output(file_reader, workspace, path=path.format(workspace))["source"] == "docs/a.md"


def test_what_cannot_be_read_is_named(workspace, write):
    write("docs/photo.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4)
    os.mkfifo(workspace / "pipe.txt")
    paths = ["gone.txt", "docs", "docs/photo.png", "pipe.txt"]
    codes = [error(file_reader, workspace, path=path).code for path in paths]
    assert codes == ["FILE_NOT_FOUND", "INVALID_ARGUMENT", "UNSUPPORTED_FORMAT", "INVALID_ARGUMENT"]


@pytest.fixture
def outside(workspace):
    folder = workspace.with_name("workspace-other")
    folder.mkdir()
    (folder / "secret.csv").write_text("secret,code\na,1\n")
    (workspace / "linked.csv").symlink_to(folder / "secret.csv")
    (workspace / "linked").symlink_to(folder)
    (workspace / "loop").symlink_to("loop")
    return folder


@pytest.mark.parametrize("reader", [file_reader, table_analyzer])
@pytest.mark.parametrize(
    "path",
    [
        "../workspace-other/secret.csv",
        "{}/secret.csv",
        "linked.csv",
        "linked/secret.csv",
        "loop/../linked.csv",
    ],
)
def test_no_path_or_link_leads_out_of_the_workspace(workspace, outside, reader, path):
    assert error(reader, workspace, path=path.format(outside)).code == "PATH_ESCAPE"


def test_search_stays_inside_too(workspace, outside):
    assert output(local_file_search, workspace, query="secret", file_types=["csv"])["results"] == []
    assert error(local_file_search, workspace, query="secret", root_dir="linked").code == "PATH_ESCAPE"
