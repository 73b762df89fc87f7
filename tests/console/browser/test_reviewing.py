import json
import re
from contextlib import chdir

import pytest
from playwright.sync_api import expect

from tests.console.team import CLAIM
from tests.support.processes import trueloom
from trueloom.gate import Detector

pytestmark = pytest.mark.tooling


def press(tab, key):
    with tab.expect_navigation():
        tab.keyboard.press(key)


def download(tab, folder):
    with tab.expect_download() as started:
        tab.get_by_role("link", name="Download").click()
    started.value.save_as(saved := folder / started.value.suggested_filename)
    return saved


def faults_in(file):
    rows = map(json.loads, file.read_text().splitlines())
    return {row["group"] for row in rows if row["label"] != "clean"}


def train_as_told(tab, folder):
    _, *arguments = tab.locator(".command", has_text="gate train").inner_text().split()
    with chdir(folder):
        return trueloom(*arguments)


def test_a_lead_reviews_by_keyboard_undoes_reloads_exports_and_trains(tab, team, tmp_path):
    expect(tab.get_by_role("heading", name="No turns yet")).to_be_visible()
    for name in ("Dan", "Cy", "Bo", "Ada"):
        team.send(name, worked=name in ("Cy", "Dan"))
    message = tab.locator(".message")

    tab.goto("/review")
    for key in "jjk":
        tab.keyboard.press(key)
    press(tab, "Enter")
    expect(message).to_contain_text("Ada")
    expect(tab.locator("mark").first).to_contain_text(CLAIM[:-1])

    press(tab, "f")
    expect(message).to_contain_text("Bo")
    press(tab, "u")
    expect(message).to_contain_text("Ada")
    assert not team.backend.turn("t", "Ada").review

    press(tab, "r")
    tab.reload()
    expect(tab.get_by_role("status")).to_have_text("Last turn marked right.")
    for key in "fmr":
        press(tab, key)
    expect(tab.get_by_role("heading", name="Nothing is waiting")).to_be_visible()

    tab.get_by_role("link", name="Train a detector").click()
    assert faults_in(download(tab, tmp_path)) == {"Ada", "Cy"}
    assert "needs at least 10 faults and 50 clean" in train_as_told(tab, tmp_path).stderr

    # Just as many more as the page asks for.
    faults, clean = map(int, re.findall(r"Label (\d+) more", tab.locator("main").inner_text()))
    for number in range(faults + clean):
        team.send(f"customer-{number}", worked=number >= faults, mode="MODE_SHADOW")
        team.review(f"customer-{number}", "right")
    tab.reload()
    expect(tab.get_by_text("Enough to train.")).to_have_count(2)
    download(tab, tmp_path)
    trained = train_as_told(tab, tmp_path)
    assert (trained.returncode, trained.stderr) == (0, "")
    assert "10 faults and 50 clean turns" in trained.stdout
    assert Detector.load(tmp_path / "detector")


def test_undo_restores_an_earlier_review_and_clear_removes_it(tab, team):
    team.report("a", faulty=True)
    team.review("a", "false_alarm")
    tab.goto("/next?reviewed=yes")
    press(tab, "r")
    press(tab, "u")
    expect(tab.get_by_role("heading", level=1)).to_contain_text("false alarm")
    press(tab, "c")
    assert not team.backend.turn("t", "a").review


def test_a_held_key_and_a_browser_shortcut_judge_nothing(tab, team):
    team.report("a", faulty=True)
    tab.goto("/next")
    tab.dispatch_event("body", "keydown", {"key": "r", "repeat": True})
    tab.dispatch_event("body", "keydown", {"key": "f", "ctrlKey": True})
    press(tab, "j")
    assert not team.backend.turn("t", "a").review


def test_the_filter_form_keeps_its_choices_in_the_address(tab, team):
    team.report("sums", faulty=True, model="large")
    team.report("other", faulty=True, model="large")
    tab.goto("/review")
    tab.get_by_label("Model").select_option("large")
    tab.get_by_label("From").fill("2020-01-01T09:30")
    tab.get_by_label("Conversation").press_sequentially("sums")  # S is also a key of the page.
    press(tab, "Enter")
    tab.reload()
    expect(tab.locator("[data-row]")).to_have_count(1)
    expect(tab.get_by_label("Model")).to_have_value("large")
    expect(tab.get_by_label("From")).to_have_value("2020-01-01T09:30")


def test_a_bar_of_the_chart_opens_its_turns(tab, team):
    team.report("faulty", faulty=True)
    tab.goto("/")
    tab.get_by_role("link", name="1 of 1 reply").click()
    expect(tab.locator("[data-row]")).to_contain_text("faulty")


def test_a_link_to_another_tenants_turn_is_not_found(tab, other_team):
    other_team.report("theirs", faulty=True)
    assert tab.goto("/turn?conversation_id=theirs&turn_id=t").status == 404
    expect(tab.get_by_role("heading", name="Not found")).to_be_visible()


def test_a_prayer_is_granted_and_withdrawn_and_a_lane_deleted(tab, team):
    team.fill_tailor(rule="No refunds after 30 days.", reason="It came broken.")
    tab.goto("/prayers")
    expect(tab.locator(".prayer")).to_contain_text("No refunds after 30 days.")
    tab.get_by_label("Limits").fill("This order only.")
    tab.keyboard.press("Enter")
    tab.get_by_role("button", name="Grant").click()
    expect(tab.get_by_role("heading", name="No prayer is waiting")).to_be_visible()
    [prayer] = team.api.tailor.ListPrayers(state="PRAYER_STATE_GRANTED").prayers
    assert prayer.ruling == "This order only."
    tab.get_by_role("link", name="Granted").click()
    with tab.expect_navigation():
        tab.get_by_role("button", name="Withdraw").click()
    assert team.api.tailor.ListPrayers(state="PRAYER_STATE_DENIED").prayers

    tab.goto("/lanes")
    lane = tab.get_by_role("listitem").filter(has_text="chit")
    lane.locator("summary").click()
    with tab.expect_navigation():
        lane.get_by_role("button", name="Delete for good").click()
    assert not [each for each in team.api.tailor.ListLanes().lanes if "chit" in each.triggers]
