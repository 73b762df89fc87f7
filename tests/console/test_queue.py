import re

import pytest

from tests.console.team import address_of, words
from tests.retry.backend import DEFLECTION
from tests.support.databases import psql


def change_turns(cluster, team, change, where="true"):
    statement = f"UPDATE retry.turns SET {change} WHERE tenant = '{team.tenant.name}' AND {where}"
    psql(cluster, team.site.settings["database_url"], statement)


def walk(team, review):
    """Marks or skips each turn from the first on. Returns their conversations."""
    page, met = team.web.get("/next"), []
    while page.url.path == "/turn":
        met.append(page.url.params["conversation_id"])
        if review(len(met)):
            page = team.web.post(page.url, data={"review": "right"})
        else:
            page = team.web.get(address_of(page, "Skip"))
    return met


def test_flagged_and_suspicious_turns_come_before_random_ones(team):
    team.report("faulty", faulty=True)
    team.report("suspicious", assessment={"suspicion": 0.2})
    team.report("flagged")
    team.backend.flag("t", conversation="flagged")
    team.report("ordinary", assessment={"suspicion": 0.19})
    assert team.listed() == ["flagged", "suspicious", "faulty", "ordinary"]


@pytest.mark.parametrize("all_at_one_time", [False, True])
def test_paging_and_moving_on_meet_each_turn_once(cluster, team, all_at_one_time):
    for number in range(23):
        team.report(f"fault{number}", faulty=True)
    for number in range(7):
        team.report(f"clean{number}")
    if all_at_one_time:
        change_turns(cluster, team, "create_time = now()")

    order = team.listed() + team.listed(address_of(team.web.get("/review"), "Older"))
    assert [name[0] for name in order] == list("f" * 20 + "c" * 5 + "fffcc")
    assert len(set(order)) == 30
    assert walk(team, review=lambda _: False) == order
    assert walk(team, review=lambda _: True) == order
    assert "Nothing is waiting" in team.read("/review")


def test_a_skipped_turn_waits_for_the_next_pass(team):
    for name in "abcd":
        team.report(name, faulty=True)
    assert walk(team, review=lambda count: count != 2) == list("dcba")
    assert team.listed() == ["c"]


def test_each_filter_narrows_the_list(cluster, team):
    team.report("old", faulty=True)
    team.report("large", faulty=True, model="large", action="ACTION_DELIVER")
    team.report("own", faulty=True, assessment={"findings": [DEFLECTION | {"slug": "acme.pii"}]})
    team.report("done", faulty=True)
    team.report("clean")
    team.review("done", "right")
    change_turns(cluster, team, "create_time = '2020-05-05 10:30Z'", "conversation_id = 'old'")

    assert team.listed(finding="acme.pii") == ["own"]
    assert team.listed(model="large") == team.listed(show="shown") == ["large"]
    assert team.listed(conversation="clean") == team.listed(show="random") == ["clean"]
    assert team.listed(reviewed="yes", model="", since="") == ["done"]
    assert team.listed(since="2020-05-05T10:00", until="2020-05-05T13:00+02:00") == ["old"]
    assert len(team.listed(show="all", reviewed="any")) == 5


def test_filters_stay_in_the_address_from_turn_to_turn(team):
    for name, model in (("a", "large"), ("b", "small"), ("c", "large")):
        team.report(name, faulty=True, model=model)
    first = address_of(team.web.get("/review?model=large"), "Start reviewing")
    second = team.web.post(first, data={"review": "right"}).url
    assert (second.params["conversation_id"], second.params["model"]) == ("a", "large")
    assert team.web.post(second, data={"review": "right"}).url.params["model"] == "large"


def test_the_overviews_figures_and_bars_lead_to_their_turns(cluster, team):
    team.backend.answer(team.backend.begin(team.report("mended", faulty=True).ticket))
    team.report("withheld", faulty=True)
    team.report("shown", faulty=True, action="ACTION_DELIVER")
    team.report("missed")
    for name, review in (("mended", "right"), ("shown", "false_alarm"), ("missed", "missed_fault")):
        team.review(name, review)
    change_turns(cluster, team, "create_time = now() - interval '50h'", "conversation_id = 'shown'")

    page = team.web.get("/")
    assert "Faulty replies 60% 3 of 5 Rescue rate 100% 1 of 1 retry" in words(page)
    assert "Reviewed precision 50% 1 of 2 findings right, 1 fault missed" in words(page)
    for fate in ("mended", "withheld", "shown"):
        assert team.listed(address_of(page, f"<b>1</b> {fate}")) == [fate]
    assert team.listed(address_of(page, "1 of 1 reply")) == ["shown"]
    assert len(team.listed(address_of(page, "operator_deflection"))) == 3
    assert "2 of 4" in team.read("/", days=1)
    assert "No replies in this period" in team.read("/", model="unheard-of")


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("/?days=0", '"days"'),
        ("/review?since=yesterday", '"since"'),
        ("/review?since=0001-01-01T00:00%2B05:00", '"since"'),
        ("/review?since=2030-01-02&until=2030-01-01", "is before"),
        ("/review?place=1-2", '"place"'),
        ("/review?model=%00", "model"),
        ("/turn?turn_id=t", '"conversation_id"'),
        ("/prayers?page=x", "page_token"),
    ],
)
def test_a_bad_address_is_told_its_fault(team, address, cause):
    answer = team.web.get(address)
    assert answer.status_code == 400
    assert re.search(cause, words(answer), re.IGNORECASE)
