"""The web app's main path in Firefox, through Selenium, since Playwright needs a build of its own."""

import shutil

import pytest

from support import documents
from support.chat_server import calls, says
from support.served import in_a_thread

ENTER = "\ue007"  # as WebDriver spells that key


@pytest.fixture
def firefox():
    if not (shutil.which("firefox") and shutil.which("geckodriver")):
        pytest.skip("Firefox and geckodriver are not installed")
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver"))) as browser:
        browser.implicitly_wait(30)
        yield browser


def test_an_upload_an_answer_its_source_and_a_long_number(firefox, server, workspace):
    def find(selector):
        return firefox.find_element("css selector", selector)

    server.answers_gets = False
    server.will(calls("ask_files"), says("Words: 85\nAnswer: The fee is 85."), says("yes"))
    file = workspace.parent / "harbour rules.pdf"
    file.write_bytes(documents.pdf("The mooring fee is 85 a month."))
    with in_a_thread(base_url=server.url, workspace=str(workspace)) as app:
        firefox.get(app.link)
        find(".composer [type=file]").send_keys(str(file))
        find(".composer textarea").send_keys("What is the mooring fee?", ENTER)
        find(".checked .source").click()
        assert find(".paper .marked") and find("#viewer h2").text == "uploads/harbour rules.pdf"
        firefox.get(f"{app.url}/#/skills/calculator")
        find(".fields input").clear()
        find(".fields input").send_keys("123456789*987654321", ENTER)
        assert "121932631112635269" in find(".outcome .code").text
