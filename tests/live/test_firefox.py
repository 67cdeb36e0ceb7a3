"""The web app's main path in Firefox. The other browser tests use Chromium."""

import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from support import documents
from support.chat_server import calls, says
from support.pages import press, visit
from support.served import in_a_thread


def test_an_upload_an_answer_and_its_source(server, workspace):
    program = shutil.which("firefox")
    version = program and subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    if not version or "esr" in version:  # Playwright needs commands that the long-term release lacks
        pytest.skip("A current Firefox is not installed")
    server.answers_gets = False
    server.will(calls("ask_files"), says("Words: 85\nAnswer: The fee is 85."), says("yes"))
    file = workspace.parent / "harbour rules.pdf"
    file.write_bytes(documents.pdf("The mooring fee is 85 a month."))
    expect.set_options(timeout=30_000)
    with in_a_thread(base_url=server.url, workspace=str(workspace)) as app, sync_playwright() as playwright:
        page = playwright.firefox.launch(channel="moz-firefox", executable_path=program).new_page()
        visit(page, app)
        page.locator(".composer [type=file]").set_input_files(file)
        expect(page.get_by_label("Message")).to_have_value('"uploads/harbour rules.pdf" ')
        page.keyboard.type("What is the mooring fee?")
        page.keyboard.press("Enter")
        page.locator(".source").click()
        expect(page.locator(".paper .marked")).to_be_visible()
        visit(page, app, "skills/calculator")
        page.get_by_label("expression").fill("123456789*987654321")
        press(page, "Run")
        expect(page.locator(".outcome .code").first).to_contain_text("121932631112635269")
