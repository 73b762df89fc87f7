import json

import pytest
from playwright.sync_api import expect

from tests.console.browser.test_looks import look_at
from tests.console.browser.test_markup import assert_shown_as_text, markup
from tests.console.team import CLAIM
from tests.support.processes import trueloom

pytestmark = pytest.mark.tooling


def test_an_audit_opens_from_disk_and_leads_to_its_turns(blank, tmp_path):
    call = {"name": "send_invoice", "arguments": markup("arguments"), "result": markup("result")}
    rows = [
        {"user": "Hello", "reply": "Good morning.", "model": "large"},
        {name: markup(name) for name in ("id", "user", "model")}
        | {"reply": f"{CLAIM} {markup('reply')}", "tool_calls": [call | {"ok": False}]},
    ]
    page = tmp_path / "audit.html"
    trueloom("gate", "check", "-", "--html", page, stdin="\n".join(map(json.dumps, rows)))

    blank.goto(page.as_uri())
    assert_shown_as_text(blank, "id", "user", "model", "reply", "arguments", "result")
    expect(blank.locator("mark").first).to_be_hidden()
    look_at(blank, "report")
    blank.get_by_role("link", name="Faulty replies").click()
    blank.locator("[data-row]:visible").click()
    expect(blank.locator("mark").first).to_be_visible()
    look_at(blank, "report-turn")
    blank.get_by_role("link", name="Next").click()
    expect(blank.locator(".reply:visible")).to_have_text("Good morning.")
