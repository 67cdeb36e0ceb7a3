import contextlib
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.served import in_a_thread

expect.set_options(timeout=int(os.environ.get("PAGE_TIMEOUT_MS", 30_000)))


@pytest.fixture
def serve(server, workspace):
    """Starts the app on the scripted `server`, with these flags."""
    server.answers_gets = False
    with contextlib.ExitStack() as stack:
        defaults = {"model": "scripted", "base_url": server.url, "workspace": str(workspace)}
        yield lambda **flags: stack.enter_context(in_a_thread(**defaults | flags))


@pytest.fixture
def app(serve):
    return serve()


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program and not os.environ.get("REQUIRE_CHROMIUM"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A test fails if the page logs an error other than a refusal, or asks another host."""
    with browser.new_context(locale="en-GB", permissions=["clipboard-write"]) as context:
        page, asked = context.new_page(), []
        page.errors = []
        page.set_default_timeout(int(os.environ.get("PAGE_TIMEOUT_MS", 30_000)))
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("request", lambda request: asked.append(request.url))
        yield page
        assert [
            error for error in page.errors if "responded with a status of" not in error or "500" in error
        ] == []
        assert [url for url in asked if not url.startswith("http://127.0.0.1:")] == []
