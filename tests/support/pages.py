"""What a user does on the pages."""

from pathlib import Path

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script>"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def send(page, text):
    page.locator(".composer textarea").fill(text)
    page.keyboard.press("Enter")


def visit(page, app, place=""):
    page.goto(f"{app.link}#/{place}")


def choose(page, **settings):
    page.locator(".choices").click()
    for label, value in settings.items():
        control = page.locator("dialog").get_by_label(label.replace("_", " "))
        control.select_option(value) if isinstance(value, str) else control.fill(str(value))
    page.keyboard.press("Escape")


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return Path(download.value.path()).read_bytes()


def drop(page, *paths):
    """As from a file manager, onto the bar at the top."""
    browser, data = (
        page.context.new_cdp_session(page),
        {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1},
    )
    for kind in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": kind, "x": 20, "y": 20, "data": data})


def tab_to(page, name):
    """Moves the focus there by keyboard alone."""
    focused = "() => (document.activeElement.ariaLabel ?? document.activeElement.textContent).trim()"
    for _ in range(80):
        if page.evaluate(focused).startswith(name) and page.locator(":focus").evaluate_all(_IS_CONTROL):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {name!r}")


_IS_CONTROL = "([element]) => element?.matches('a, button, input, select, textarea, summary')"
