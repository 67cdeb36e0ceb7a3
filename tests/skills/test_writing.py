import codecs
import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smalti.skills import delete, edit_file, write_file
from support.calls import error, output

NOTICE = "通知：本周五下午三点在二楼会议室开会。\n请各部门准时参加。\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (b"", "utf-8-sig"), (b"", "gbk"), (b"", "utf-16"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
def test_an_edit_keeps_the_encoding_and_line_ends(workspace, write, mark, encoding, line_end):
    path = write("a.txt", mark + NOTICE.replace("\n", line_end).encode(encoding))
    path.chmod(0o750)
    output(edit_file, workspace, path="a.txt", old="开会。\n请", new="聚餐。\n\n请")
    expected = NOTICE.replace("开会。", "聚餐。\n").replace("\n", line_end)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (mark + expected.encode(encoding), 0o750)


def test_mixed_line_ends_stay_and_an_ascii_file_takes_any_character(workspace, write):
    path = write("a.txt", "one\r\ntwo\nthree\r\n")
    output(edit_file, workspace, path="a.txt", old="three", new=r"三\1")
    assert path.read_bytes() == "one\r\ntwo\n三\\1\r\n".encode()


@pytest.mark.parametrize(("before", "after"), [("a\r\n", "a\r\nb\r\n"), ("a", "a\nb"), ("", "b\n")])
def test_no_old_text_adds_a_line(workspace, write, before, after):
    path = write("a.txt", before)
    output(edit_file, workspace, path="a.txt", old="", new="b")
    assert path.read_bytes().decode() == after


def test_a_failed_edit_changes_nothing_and_says_why(workspace, write):
    text = (
        "".join(f"setting_{n} = {n}\n" for n in range(500))
        + "time_limit   = 30\nGröße: groß, Käse für Müller\n"
    )
    path = write("a.ini", text, "cp1252")

    def failure(old, new="x"):
        return error(edit_file, workspace, path="a.ini", old=old, new=new).message

    assert failure("time limit = 30").endswith("The nearest text is:\ntime_limit   = 30")
    assert "500 times" in failure("setting")
    assert "has no '三'" in failure("time_limit", "三")
    assert path.read_bytes() == text.encode("cp1252")
    assert (
        output(edit_file, workspace, path="a.ini", old="setting", new="s", everywhere=True)["replacements"]
        == 500
    )


def test_writing_makes_folders_and_refuses_what_would_not_open(workspace):
    assert output(write_file, workspace, path="a/b/新.json", content="{}")["created"]
    assert (workspace / "a/b/新.json").read_text() == "{}"
    for loose in ("型号: 7", "{'型号': '7',}"):
        output(write_file, workspace, path="a.json", content=loose)
        assert (workspace / "a.json").read_text(encoding="utf-8") == '{\n  "型号": "7"\n}'
    assert "valid JSON" in error(write_file, workspace, path="a.json", content='{"key": ').message
    assert "valid JSON" in error(edit_file, workspace, path="a.json", old="}", new="").message
    assert error(write_file, workspace, path="a.docx", content="text").code == "UNSUPPORTED_FORMAT"
    assert error(write_file, workspace, path="a", content="text").code == "INVALID_ARGUMENT"


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("../out.txt", "PATH_ESCAPE"),
        ("away/out.txt", "PATH_ESCAPE"),
        (".git/hooks/pre-commit", "PERMISSION_DENIED"),
        ("sub/.GIT/config", "PERMISSION_DENIED"),
        (".mcp.json", "PERMISSION_DENIED"),
        ("state/grants/a.json", "PERMISSION_DENIED"),
        (".", "INVALID_ARGUMENT"),
    ],
)
def test_no_change_leaves_the_workspace_or_touches_what_is_protected(workspace, monkeypatch, path, code):
    monkeypatch.setenv("SMALTI_HOME", str(workspace / "state"))
    (workspace / "away").symlink_to("..")
    assert error(write_file, workspace, path=path, content="{}").code == code
    assert error(delete, workspace, path=path).code == code


def test_deleting_a_link_leaves_what_it_points_to(workspace, write):
    target = write("a.txt", "text")
    (workspace / "link").symlink_to("a.txt")
    output(delete, workspace, path="link")
    assert list(workspace.iterdir()) == [target]


def test_new_cells_never_become_formulas_and_the_users_own_stay(workspace, write):
    path = write("t.csv", "a,b\n=A1,-3.5\n")
    output(edit_file, workspace, path="t.csv", old="", new='@x,"=SUM(1,2)"\n+1+1;-2+3,"a,=b",-')
    assert path.read_text() == 'a,b\n=A1,-3.5\n\'@x,"\'=SUM(1,2)"\n\'+1+1;-2+3,"a,=b",-\n'


@pytest.mark.parametrize(
    ("name", "text", "saved"),
    [
        ("t.csv", "name,note\nAnn,cold; -5 degrees\n", None),
        ("t.csv", "name;note\nAnn;warm, +3 degrees\n", None),
        ("t.tsv", "name\tnote\nAnn\tAsk, @bo\n", None),
        ("t.csv", "name,note\nAnn,x;=SUM(A1)\n", "name,note\nAnn,x;'=SUM(A1)\n"),
    ],
)
def test_inside_a_cell_only_a_call_is_guarded(workspace, name, text, saved):
    output(write_file, workspace, path=name, content=text)
    assert (workspace / name).read_text() == (saved or text)


def test_json_with_comments_is_written_as_it_is(workspace):
    text = '{\n  // strict\n  "url": "http://a/*b*/", /* later */\n  "lib": ["dom",],\n}\n'
    output(write_file, workspace, path="tsconfig.json", content=text)
    assert (workspace / "tsconfig.json").read_text() == text
    assert "valid JSON" in error(edit_file, workspace, path="tsconfig.json", old='"lib":', new="").message


def test_no_written_cell_is_a_formula(workspace):
    @given(st.lists(st.lists(st.text('=@,;" a\n\t', max_size=5), min_size=1, max_size=3), max_size=3))
    def check(rows):
        (workspace / "t.csv").unlink(missing_ok=True)
        csv.writer(text := io.StringIO()).writerows([["a", "b"], *rows])
        output(write_file, workspace, path="t.csv", content=text.getvalue())
        with (workspace / "t.csv").open(newline="") as file:
            assert not [
                cell for row in csv.reader(file) for cell in row if cell.strip().startswith(("=", "@"))
            ]

    check()


def test_a_new_file_in_a_folder_named_data_is_not_its_namesake_at_the_top(workspace, write):
    path = write("a.txt", "kept")
    assert output(write_file, workspace, path="data/a.txt", content="new")["path"] == "data/a.txt"
    assert path.read_text() == "kept"


def test_the_python_that_runs_smalti_is_protected_inside_the_workspace(workspace, monkeypatch):
    monkeypatch.setattr("sys.prefix", str(workspace / "venv"))
    assert error(write_file, workspace, path="venv/lib/a.pth", content="x").code == "PERMISSION_DENIED"


def test_a_change_may_not_break_a_python_file_that_was_whole(workspace, write):
    whole, broken = write("a.py", "def f():\n    return 1\n"), write("b.py", "print 1\n")
    assert "valid Python" in error(edit_file, workspace, path="a.py", old="f():", new="f(): return 2").message
    output(edit_file, workspace, path="b.py", old="1", new="2")
    assert (whole.read_text(), broken.read_text()) == ("def f():\n    return 1\n", "print 2\n")


def test_the_last_bracket_of_a_script_is_closed(workspace):
    output(write_file, workspace, path="a.py", content="print(len('ab')")
    assert (workspace / "a.py").read_text() == "print(len('ab'))\n"
