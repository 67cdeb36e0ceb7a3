"""Every request here goes to a server that the test starts."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from smalti.internet import fetching
from smalti.internet.addresses import is_public
from smalti.internet.searching import Hit, SearchBackend
from smalti.skills import web_fetch, web_search
from smalti.skills.web import web_search_with
from support import documents
from support.calls import error, output
from support.chat_server import ChatServer, Response

ARTICLE = "潮汐每天涨落两次，渔船要在涨潮的时候进港，退潮的时候留在外海等待。" * 12
PAGE = f"""<html><head><meta charset="gbk"><title>潮汐</title><script>track()</script></head>
<body><nav><a href="/">Home page</a></nav><article><p>{ARTICLE}</p></article>
<footer>Cookies</footer></body></html>"""


def page(body, kind="text/html"):
    return Response(body, headers={"Content-Type": kind})


def redirect(url):
    return Response("", 302, {"Location": url})


@pytest.fixture
def site(server, monkeypatch):
    monkeypatch.setenv("SMALTI_PRIVATE_HOSTS", f"127.0.0.1:{server.server_port}")
    return server


def test_a_page_gives_its_main_text_in_parts(workspace, site):
    site.will(redirect("/tides"), page(PAGE.encode("gbk")))
    found = output(web_fetch, workspace, url=site.url, max_chars=100)
    assert (found["title"], found["content"], found["url"][-6:]) == ("潮汐", ARTICLE[:100], "/tides")
    assert output(web_fetch, workspace, url=site.url, offset=found["next_offset"])["content"] == ARTICLE[100:]


def test_a_pdf_and_plain_text_are_read_too(workspace, site):
    site.will(page(documents.pdf("High water at six."), "application/pdf"), page("<b>text</b>", "text/plain"))
    assert [output(web_fetch, workspace, url=site.url)["content"] for _ in "12"] == [
        "High water at six.",
        "<b>text</b>",
    ]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_however_it_is_spelt(workspace, server, host):
    server.will(page(PAGE))
    assert error(web_fetch, workspace, url=f"http://{host}:{server.server_port}/").code == "PERMISSION_DENIED"
    assert server.headers == []


def test_a_redirect_is_checked_like_the_first_address(workspace, site):
    with ChatServer() as private:
        private.will(page(PAGE))
        site.will(redirect(private.url))
        assert error(web_fetch, workspace, url=site.url).code == "PERMISSION_DENIED"
        assert private.headers == []


def test_which_addresses_are_public():
    """Nothing is sent: this only classifies."""
    private = "10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fd00::1 fe80::1"
    assert not any(map(is_public, [*private.split(), "64:ff9b::a01:203", "2002:a01:203::1", "::a01:203"]))
    assert all(map(is_public, ["93.184.215.14", "2606:2800:21f::1", "64:ff9b::5db8:d70e"]))


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (redirect("/again"), "redirects"),
        (redirect("file:///notes.txt"), "not an http"),
        (Response("", 404), "404"),
        (page("x" * 5000), "limit"),
        (page("<html><script>draw()</script></html>"), "no text"),
    ],
)
def test_a_failed_fetch_names_its_cause(workspace, site, monkeypatch, response, cause):
    monkeypatch.setattr(fetching, "MAX_PAGE_BYTES", 4000)
    site.will(response)
    assert cause in error(web_fetch, workspace, url=site.url).message


def test_searxng(workspace, server, monkeypatch):
    monkeypatch.setenv("SMALTI_SEARXNG_URL", server.url)
    hits = [{"title": f"T{n}", "url": f"https://example.org/{n}", "content": None} for n in range(3)]
    server.will(Response(json.dumps({"results": hits})), Response("Forbidden", 403))
    found = output(web_search, workspace, query="潮汐 & format=html", top_k=2)
    assert (found["source"], len(found["results"])) == ("searxng", 2)
    assert found["results"][1] == {"rank": 2, "title": "T1", "url": "https://example.org/1", "snippet": ""}
    assert parse_qs(urlsplit(server.paths[0]).query) == {"q": ["潮汐 & format=html"], "format": ["json"]}
    assert "search.formats" in error(web_search, workspace, query="tides").message


def test_the_default_backend(workspace, server, monkeypatch):
    from ddgs.engines import ENGINES
    from ddgs.engines.duckduckgo import Duckduckgo

    class Local(Duckduckgo):
        search_url, search_method = server.url, "GET"

    monkeypatch.setitem(ENGINES, "text", {"duckduckgo": Local})  # its only engine is the test's server
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    hit = '<div class="body"><h2>Tides</h2><a href="https://example.org/">Twice a day</a></div>'
    server.will(page(f"<html>{hit}</html>"), page("<html><p>None</p></html>"))
    assert output(web_search, workspace, query="tides")["results"] == [
        {"rank": 1, "title": "Tides", "url": "https://example.org/", "snippet": "Twice a day"}
    ]
    assert output(web_search, workspace, query="tides")["results"] == []


def test_a_backend_of_ones_own_and_mock_results(workspace):
    asked = []
    search = web_search_with(SearchBackend("own", lambda query, *_: asked.append(query) or [Hit("T", "u")]))
    mocked = output(search, workspace, query="a", mock_results=[{"title": "M", "url": "u", "snippet": "s"}])
    assert (mocked["source"], mocked["request_mode"], mocked["results"][0]["title"]) == ("mock", "mock", "M")
    assert error(search, workspace, query=" ").code == "INVALID_ARGUMENT"
    assert (output(search, workspace, query="b")["source"], asked) == ("own", ["b"])
