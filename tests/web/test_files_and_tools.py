import pytest
from hypothesis import given
from hypothesis import strategies as st

from smalti.web.markdown import elements_of


def upload(app, name, content=b"x"):
    return app.post("/api/files", params={"name": name}, content=content)


@pytest.mark.parametrize("name", ["报告 (1).csv", 'a"b;c=%0d.html', "AGENTS.md"])
def test_an_upload_comes_back_as_an_attachment_and_replaces_nothing(app, name):
    first, second = (upload(app, name, content).json() for content in (b"\x00one", b"two"))
    assert first["path"] == f"uploads/{name}" != second["path"]
    download = app.get(first["url"])
    assert (download.content, download.headers["content-type"]) == (b"\x00one", "application/octet-stream")
    assert download.headers["content-disposition"].startswith("attachment")
    assert sorted(app.json("files"), key=lambda file: -file["size"]) == [first, second]


@pytest.mark.parametrize(
    "name", ["../a", "/tmp/a", "..\\a", "..", "", "a\0", "a\nb", ".git", ".mcp.json", "汉" * 150]
)
def test_an_upload_has_a_plain_name(app, workspace, name):
    assert upload(app, name).status_code in (400, 403)
    assert not any(path.is_file() for path in workspace.parent.rglob("*"))


def test_links_lead_no_upload_or_download_outside(app, workspace):
    (secret := workspace.parent / "secret.txt").write_text("secret")
    (workspace / "link.txt").symlink_to(secret)
    (workspace / "uploads").symlink_to(workspace.parent)
    assert upload(app, "a.txt").status_code == 403
    for path in ("../secret.txt", "..\\secret.txt", str(secret), "link.txt", "uploads/secret.txt"):
        assert app.get("/api/files/content", params={"path": path}).status_code == 403


def test_each_built_in_tools_samples_do_what_they_say(app, write):
    write("notes.md", "a: 1\n")
    write("t.csv", "a,b\n1,2\n")
    names = [tool["name"] for tool in app.json("tools")]
    for name in names:
        samples = app.json(f"tools/{name}/samples")
        assert app.post(f"/api/tools/{name}", json=samples["error"]).json()["result"]["status"] == "error", (
            name
        )
        if name not in ("web_search", "web_fetch", "execute"):
            assert app.post(f"/api/tools/{name}", json=samples["normal"]).json()["result"]["error"] is None, (
                name
            )
    log = app.json("tool-log")
    assert log["statistics"]["overall"]["error_count"] == len(names) == 20
    app.delete("/api/tool-log")
    assert app.json("tool-log")["calls"] == []


def test_ones_own_function_gets_samples_from_its_signature(serve, write):
    app = serve(functions=[str(write("own.py", "def twice(n: int, word: str):\n    return word * 2 * n"))])
    normal = app.json("tools/twice/samples")["normal"]
    assert app.post("/api/tools/twice", json=normal).json()["view"] == "texttext"


def test_deep_json_is_refused(app):
    for depth in (60, 100_000):
        body = '{"expression":' + "[" * depth + "]" * depth + "}"
        response = app.post(
            "/api/tools/calculator", content=body, headers={"Content-Type": "application/json"}
        )
        assert response.status_code == 400


PIECES = [
    "<img src=x>",
    "![a](",
    "[a](",
    "<",
    ">",
    "javascript:x",
    "http://a/",
    ")",
    "**",
    "`",
    "\n",
    "> ",
    "|-|",
    "1. ",
    "$$",
    r"\href{javascript:x}{a}",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join))
def test_markdown_gives_only_harmless_elements(text):
    harmless = (
        "p br hr a em strong s code pre ul ol li blockquote table thead tbody tr th td h1 h2 h3 h4 h5 h6 "
        "math mrow mi mn mo mtext mspace msub msup"
    )
    waiting = elements_of(text)
    for element in waiting:
        if not isinstance(element, str):
            assert element.tag in harmless.split()
            assert element.attributes.get("href", "http").startswith(("http", "mailto:"))
            waiting += element.children


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("**注意：**这是", "<strong>注意：</>这是"),
        ("见**“甲”**和**乙**", "见<strong>“甲”</>和<strong>乙</>"),
        ("2*3*4 = **24**", "2*3*4 = <strong>24</>"),
        (r"__init__.py in C:\Users\me\_x or \\pc\a", r"__init__.py in C:\Users\me\_x or \\pc\a"),
        (r"\*a\* \[1\] costs $5 or $6", "*a* [1] costs $5 or $6"),
        (
            "见 https://a.example/b_(c)_d?e=1，或(http://f.example).",
            "见 <a>https://a.example/b_(c)_d?e=1</>，或(<a>http://f.example</>).",
        ),
        (r"\(x^\)", r"<code>\(x^\)</>"),
        ("[it](uploads/麦.txt)", "it (uploads/麦.txt)"),
    ],
)
def test_markdown_as_models_write_it(text, shown):
    parts = elements_of(text)[0].children
    assert "".join(p if isinstance(p, str) else f"<{p.tag}>{''.join(p.children)}</>" for p in parts) == shown


def test_an_answer_that_is_one_number_is_no_list():
    assert [(element.tag, element.children) for element in elements_of("126.")] == [("p", ["126."])]


def test_markdown_that_nests_without_end_stays_text():
    assert elements_of(text := "*a " * 3000 + "b* " * 3000)[0].children == [text]
