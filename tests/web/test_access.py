import re
import socket
import stat
import threading

import httpx
import pytest

from smalti.errors import UsageError
from smalti.web import guard, live
from smalti.web.access import server_token
from support.chat_server import pauses
from support.command import COMMAND, smalti
from support.served import Client, in_a_process


def test_every_route_needs_the_token(app):
    paths = app.get("/openapi.json").json()["paths"]
    routes = [(method, re.sub(r"\{\w+\}", "1", path)) for path in paths for method in paths[path]]
    with Client(app.url, "wrong") as stranger:
        for method, path in [*routes, ("get", "/openapi.json"), ("get", "/no-such-page")]:
            response = stranger.request(method, path, params={"token": app.token})
            assert (response.status_code, response.json()["error"]["code"]) == (401, "invalid_api_key")
    assert len(routes) > 25


def test_the_link_signs_in_and_leaves_the_address_bar(app):
    with httpx.Client(base_url=app.url, trust_env=False, follow_redirects=True) as visitor:
        assert "printed in the terminal" in visitor.get("/").text
        assert "printed in the terminal" in visitor.get("/?token=错").text
        assert visitor.get("/api/site").status_code == 401
        landed = visitor.get(app.link)
        cookie = landed.history[0].headers["set-cookie"]
        assert landed.url.query == b"" and visitor.get("/api/site").status_code == 200
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie and app.token not in cookie
        copied = httpx.Cookies(visitor.cookies)
        visitor.post("/api/sign-out")
        assert httpx.get(f"{app.url}/api/site", cookies=copied, trust_env=False).status_code == 401
        assert visitor.get("/api/site").status_code == 401
        visitor.post("/", data={"token": f" {app.link}\n"})
        assert visitor.get("/api/site").status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.example"},
        {"Host": "192.0.2.1"},
        {"Host": "localhost:99999"},
        {"Host": "localhost/static"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_other_hosts_and_origins_are_refused_even_with_the_token(app, headers):
    assert (
        app.get("/api/site", headers=headers).status_code == app.get("/", headers=headers).status_code == 403
    )


def test_every_response_has_the_strict_policy(app):
    for path in ("/", "/api/site", "/static/main.js", "/api/none", "/static/..%2fapp.py"):
        response = app.get(path, headers={"Origin": app.url})
        policy = response.headers["content-security-policy"]
        assert (
            "default-src 'none'" in policy
            and "unsafe" not in policy
            and "import FastAPI" not in response.text
        )


@pytest.mark.parametrize("path", ["/api/runs", "/v1/chat/completions", "/api/files?name=a.txt", "/"])
@pytest.mark.parametrize("says_its_length", [True, False])
def test_a_body_over_the_limit_gets_413_and_leaves_nothing(
    app, workspace, monkeypatch, path, says_its_length
):
    monkeypatch.setattr(guard, "MAX_BODY_BYTES", 1000)
    monkeypatch.setattr(guard, "MAX_UPLOAD_BYTES", 2000)
    body = b" " * 3000
    response = app.post(path, content=body if says_its_length else iter([body]))
    assert (response.status_code, list(workspace.iterdir())) == (413, [])


def test_runs_beyond_the_limit_get_429(app, server, monkeypatch):
    monkeypatch.setattr(live, "MAX_RUNS_AT_ONCE", 1)
    server.will(pauses("One", go_on := threading.Event(), " moment."))
    first = app.start("Hello")
    asked = {"model": "smalti", "messages": [{"role": "user", "content": "Hi"}]}
    for refused in (
        app.post("/api/runs", json={"prompt": "Hi"}),
        app.post("/v1/chat/completions", json=asked),
    ):
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "5")
    go_on.set()
    assert app.ended(first)["answer"] == app.run("Hi")["answer"] == "One moment."


def test_the_token_is_kept_private_until_it_is_renewed(home, monkeypatch):
    token = server_token()
    assert token == server_token() != server_token(renew=True)
    assert stat.S_IMODE((home / "server-token").stat().st_mode) == 0o600
    monkeypatch.setenv("SMALTI_TOKEN", "mine")
    assert server_token() == "mine"


def test_the_command_needs_no_model_to_start_and_stops_cleanly():
    with in_a_process(*COMMAND, "serve", "--port", 0, "--allow-host", "Desk.example") as app:
        assert app.url.startswith("http://127.0.0.1:")
        assert (
            app.get("/api/site", headers={"Host": "desk.example:80"}).json()["defaults"]["model"] == "default"
        )
        app.process.terminate()
        assert app.process.wait(30) == 0


def test_a_port_that_is_taken_or_a_missing_model_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = smalti("serve", "--port", taken.getsockname()[1])
    assert done.returncode == 1 and "Choose another --port" in done.stderr
    assert "Model not found" in smalti("serve", "--port", 0, "-m", "none.gguf").stderr


def test_a_named_origin_may_call_with_the_token_but_not_with_the_cookie(serve):
    app, page = serve(origins=["HTTP://localhost:3000/"]), {"Origin": "http://localhost:3000"}
    with httpx.Client(base_url=app.url, trust_env=False) as browser:
        asks = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
        assert browser.options("/v1/responses", headers=page | asks).status_code == 200
        browser.get(app.link)
        assert browser.get("/v1/models").status_code == 200
        assert browser.get("/v1/models", headers=page).status_code == 401
    allowed = app.get("/v1/models", headers=page).raise_for_status()
    assert allowed.headers["Access-Control-Allow-Origin"] == page["Origin"]
    refused = app.get("/v1/models", headers={"Origin": "http://localhost:3001"})
    assert refused.status_code == 403 and "--allow-origin" in refused.text
    with pytest.raises(UsageError, match="not an origin"):
        serve(origins=["*"])
