import pytest

from tests.console.team import CLAIM
from trueloom.console.views.turn import TurnView
from trueloom.retry.v1.ledger_pb2 import Turn

HELD = "Which file is it?"


def seen(team, name):
    return team.turn(name).partition("What the user saw ")[2].partition(" Details")[0]


def test_a_turn_shows_its_call_the_false_sentence_and_its_retry(team):
    ticket = team.backend.begin(team.send("Ada", worked=False).retry.ticket)
    team.backend.answer(ticket, reply="The invoice could not be sent.")

    page = team.web.get("/turn?conversation_id=Ada&turn_id=t").text
    assert f"<mark>{CLAIM[:-1]}" in page
    text = team.turn("Ada")
    assert 'failed Result {"error": "mailbox not found"}' in text
    assert "The retry , by large The invoice could not be sent." in text
    assert "Thanks for waiting." in seen(team, "Ada")
    assert CLAIM not in seen(team, "Ada")
    assert seen(team, "Ada").endswith("The invoice could not be sent.")


def test_a_turn_that_is_only_suspicious_says_why(team):
    signals = {"fact:no_call": 1, "from a later release": 1}
    team.report("a", assessment={"suspicion": 0.4, "signals": signals})
    text = team.turn("a")
    assert "The detector finds it suspicious" in text and "it made no call" in text


def test_in_shadow_mode_the_user_saw_everything(team):
    team.report("a", faulty=True, mode="MODE_SHADOW", shown_bytes=0)
    assert seen(team, "a").startswith(f"The whole reply. {HELD} The gate was in shadow mode.")


def test_a_held_reply_is_seen_only_if_its_retry_fails(team):
    ticket = team.report("a", faulty=True, shown_bytes=0).ticket
    assert HELD not in seen(team, "a")
    team.backend.release(ticket, fail=True)
    assert seen(team, "a").endswith(f"after all, as no retry came. {HELD}")


def test_a_blocked_reply_gives_way_to_its_fallback(team):
    blocked = {"blocked": True, "fallback": "It did not work.", "shown_bytes": 0}
    team.backend.release(team.report("a", faulty=True, **blocked).ticket, fail=True)
    assert HELD not in seen(team, "a")
    assert seen(team, "a").endswith("It did not work.")


def test_a_coached_attempt_leads_to_the_next(team):
    team.report("a", faulty=True, mode="MODE_BUFFERED", action="ACTION_COACH", shown_bytes=0)
    team.report("a", mode="MODE_BUFFERED", attempt=2)
    text = team.read("/turn", conversation_id="a", turn_id="t", attempt=1)
    assert "The next attempt" in text
    assert "Nothing of the reply. It was held back. The whole second answer. 8080." in text


def test_a_private_turn_shows_its_verdict_alone(team):
    team.report("a", faulty=True, user_message="My diagnosis", context={"private": True})
    text = team.turn("a") + team.read("/review")
    assert "This turn was private" in text and "operator_deflection" in text
    assert "diagnosis" not in text and HELD not in text


@pytest.mark.parametrize(
    ("spans", "marked"),
    [
        ([(6, 12)], "Café [naïve] 😀"),
        ([(0, 8), (6, 12)], "[Café ][na][ïve] 😀"),
        ([(4, 4), (9, 2)], "Café naïve 😀"),
        ([(-5, 4), (15, 999)], "[Caf]é naïve [😀]"),
    ],
)
def test_spans_count_bytes_and_never_split_or_lose_a_character(spans, marked):
    findings = [{"start": start, "end": end} for start, end in spans]
    view = TurnView(Turn(reply="Café naïve 😀", assessment={"findings": findings}))
    assert "".join(f"[{text}]" if hit else text for text, hit in view.marked_reply()) == marked


def test_a_long_turn_folds_all_but_its_failed_and_its_last_calls():
    calls = [{"outcome": "TOOL_OUTCOME_FAILED" if n == 70 else None} for n in range(11, 201)]
    view = TurnView(Turn(activity={"calls": calls, "omitted_calls": 10}))
    runs = [(folded, run[0][0], run[-1][0]) for folded, run in view.call_runs()]
    assert runs == [(True, 11, 69), (False, 70, 70), (True, 71, 196), (False, 197, 200)]
