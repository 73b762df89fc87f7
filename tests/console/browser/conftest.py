import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


# Playwright owns the thread's event loop while it is open, so it must close before other tests.
@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "These tests need `chromium` on the PATH: apt-get install chromium"
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_QUIET)


@pytest.fixture
def blank(browser, site):
    """A tab that fails its test on a script error, a breach of policy or a request elsewhere."""
    troubles = []

    def on_message(message):
        if "Content Security Policy" in message.text:
            troubles.append(message.text)

    def on_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:")):
            troubles.append(request.url)

    with browser.new_context(base_url=site.url, viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", on_message)
        page.on("request", on_request)
        yield page
    assert troubles == []


@pytest.fixture
def tab(blank, team):
    """Signed in as the team's lead."""
    blank.goto("/")
    blank.get_by_label("Admin key").fill(team.tenant.key())
    with blank.expect_navigation():
        blank.keyboard.press("Enter")
    return blank
