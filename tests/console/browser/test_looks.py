"""Every page, empty and full, light and dark, wide and narrow. SCREENSHOTS=DIR keeps pictures."""

import json
import os
from itertools import product

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.support.databases import psql

pytestmark = pytest.mark.tooling

PAGES = {"overview": "/", "queue": "/review"} | {n: f"/{n}" for n in ("train", "prayers", "lanes")}


def look_at(tab, name):
    for scheme, width in product(("light", "dark"), (1280, 390)):
        tab.emulate_media(color_scheme=scheme)
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") <= width, f"{name} overflows"
        if folder := os.environ.get("SCREENSHOTS"):
            tab.screenshot(path=f"{folder}/{name}-{scheme}-{width}.png", full_page=True)
        if (scheme == "light") == (width == 1280):  # Each colour and each width, in half the time.
            violations = Axe().run(tab).response["violations"]
            serious = [each for each in violations if each["impact"] in ("serious", "critical")]
            assert [(name, v["id"], v["nodes"][0]["html"]) for v in serious] == []


def test_empty_pages(tab):
    for name, address in (PAGES | {"missing": "/nowhere"}).items():
        tab.goto(address)
        look_at(tab, f"empty-{name}")
    with tab.expect_navigation():
        tab.get_by_role("button", name="Sign out").click()
    look_at(tab, "signin")


def test_full_pages(tab, team, cluster):
    team.fill_tailor(rule="Refund only within 30 days.", reason="They first wrote on day 12.")
    for number in range(12):
        name, model = f"customer-{number}", ("small", "large")[number % 2]
        verdict = team.send(name, worked=number % 3 == 2, model=model)
        if number % 4 == 0 and verdict.retry.HasField("ticket"):
            ticket = team.backend.begin(verdict.retry.ticket)
            team.backend.answer(ticket, reply="The invoice was not sent: the mailbox is unknown.")
    team.review("customer-1", "right")
    team.report("x" * 250, faulty=True, model="m" * 250)
    team.report("private", faulty=True, context={"private": True})
    spread = "create_time - interval '1 day' * (abs(hashtext(conversation_id)) % 6)"
    statement = f"UPDATE retry.turns SET create_time = {spread} WHERE tenant = '{team.tenant.name}'"
    psql(cluster, team.site.settings["database_url"], statement)

    turns = {"turn": "customer-0", "private": "private"}
    addresses = {name: f"/turn?conversation_id={id}&turn_id=t" for name, id in turns.items()}
    for name, address in (PAGES | addresses).items():
        tab.goto(address)
        look_at(tab, name)


def test_a_turn_of_200_calls_keeps_its_reply_in_view(tab, team):
    calls = [
        {
            "name": "read_ledger",
            "arguments": json.dumps({"account": f"accounts/{number}", "fields": ["total"] * 20}),
            "result": "Timed out." if number == 60 else json.dumps([{"total": number}] * 99),
            "outcome": "TOOL_OUTCOME_FAILED" if number == 60 else "TOOL_OUTCOME_SUCCEEDED",
        }
        for number in range(199)
    ]
    team.send("long", worked=False, calls=calls)
    tab.goto("/next")
    assert tab.locator(".call").count() == 200
    look_at(tab, "long-turn")
    assert tab.locator("mark").first.bounding_box()["y"] < 720
