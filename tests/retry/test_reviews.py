import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.retry.backend import DEFLECTION
from tests.support.calls import refused
from trueloom.formats.activity import MOST_BYTES, Activity
from trueloom.retry.domain.reviews import Sampler
from trueloom.retry.domain.turn import LedgerFinding, LedgerTurn
from trueloom.retry.v1.ledger_pb2 import Review

LOOKUP = {"name": "get_order", "arguments": '{"id": 7}', "result": "walnut\0", "outcome": 1}
ACTIVITY = {"tools": [{"name": "get_order"}], "calls": [LOOKUP], "prior_calls": [LOOKUP]}
SCORED = {"suspicion": 0.5, "signals": {"no_calls": 0.25}}


def review(backend, turn="t1", **judgement):
    backend.ReviewTurn(conversation_id="c", turn_id=turn, **judgement)
    stored = backend.turn(turn)
    return Review.Name(stored.review).removeprefix("REVIEW_").lower(), dict(stored.reviews)


def listed(backend, **filters):
    return [turn.turn_id for turn in backend.ListTurns(**filters).turns]


def test_a_turn_keeps_its_calls_and_signals_but_no_text_of_earlier_calls(backend):
    backend.report("t1", assessment=SCORED, activity=ACTIVITY, shown_bytes=0)

    turn = backend.turn("t1")
    assert (turn.assessment.suspicion, dict(turn.assessment.signals)) == (0.5, {"no_calls": 0.25})
    assert turn.HasField("shown_bytes")
    [call], [earlier] = turn.activity.calls, turn.activity.prior_calls
    assert (call.arguments, call.result, call.outcome) == ('{"id": 7}', "walnut\x1a", 1)
    assert (earlier.name, earlier.arguments, earlier.result) == ("get_order", "", "")
    assert not backend.ListTurns().turns[0].HasField("activity")
    assert backend.ListTurns(with_activity=True).turns[0] == turn


@pytest.mark.parametrize("count", [3, 200, 2000])
def test_a_large_turn_is_cut_to_size_and_its_short_results_stay_whole(backend, count):
    tools = [{"name": f"t{n}", "description": "é" * 500, "input_schema": "{}"} for n in range(512)]
    long = LOOKUP | {"result": "é" * (500_000 // count)}
    backend.report("t1", activity={"tools": tools, "calls": [*[long] * count, LOOKUP]})

    kept = backend.turn("t1").activity
    assert MOST_BYTES / 2 < kept.ByteSize() <= MOST_BYTES
    assert (len(kept.tools), len(kept.calls) + kept.omitted_calls) == (512, count + 1)
    assert (kept.calls[0].cut, kept.calls[-1].cut) == (True, False)


@pytest.mark.parametrize("how", ["private", "flagged as private", "text dropped by SQL"])
def test_activity_and_signals_go_with_the_reply(backend, query, how):
    backend.report(
        "t1", assessment=SCORED, activity=ACTIVITY, context={"private": how == "private"}
    )
    if how == "flagged as private":
        backend.flag("t1", private=True)
    elif how == "text dropped by SQL":  # As retention does it, in this release and the last.
        query("UPDATE retry.turns SET user_message = NULL, reply = NULL WHERE {ours}")

    stored = query("SELECT t FROM retry.turns t WHERE {ours}")
    assert "t1" in stored and "walnut" not in stored and "no_calls" not in stored


def test_every_suspect_turn_is_kept_whole_and_a_thinning_sample_of_the_rest():
    sampler, plain = Sampler(True, random.Random(1)), LedgerTurn("c", "t", activity=Activity())
    found = LedgerTurn("c", "t", activity=Activity(), findings=(LedgerFinding("narration", False),))

    kept = [bool(sampler.thinned("a", plain, 0).activity) for _ in range(10_000)]

    assert all(kept[:100]) and 450 < sum(kept) < 650
    assert all(sampler.thinned("a", found, 0).activity for _ in range(100))
    assert sampler.thinned("b", plain, 0).activity and sampler.thinned("a", plain, 3600).activity
    assert not Sampler(False, random.Random(1)).thinned("a", found, 0).activity


def test_a_review_of_the_whole_turn_marks_its_findings_and_can_be_undone(backend):
    backend.report_fault("t1", assessment={"findings": [DEFLECTION, DEFLECTION]})

    assert review(backend, review="REVIEW_RIGHT") == ("right", {0: True, 1: True})
    assert review(backend, review="REVIEW_FALSE_ALARM") == ("false_alarm", {0: False, 1: False})
    assert review(backend, review="REVIEW_UNSPECIFIED") == ("unspecified", {})
    assert review(backend, correct=False) == ("unspecified", {0: False})
    assert review(backend, finding_index=1, correct=True) == ("right", {0: False, 1: True})
    assert review(backend, review="REVIEW_RIGHT") == ("right", {0: False, 1: True})


def test_a_turn_with_no_findings_can_be_a_miss_but_not_a_false_alarm(backend):
    backend.report("t1")
    assert review(backend, review="REVIEW_MISSED_FAULT") == ("missed_fault", {})
    with refused("INVALID_FIELD", "review"):
        review(backend, review="REVIEW_FALSE_ALARM")


def test_the_ledger_is_filtered_by_subset_review_and_time(backend, let_pass):
    backend.report_fault("found")
    let_pass("2 hours")
    backend.report("suspicious", assessment={"suspicion": 0.2})
    backend.report("sampled", assessment={"suspicion": 0.19}, activity={})
    backend.report("plain")
    backend.report("flagged", activity={})
    backend.flag("flagged")
    review(backend, "suspicious", review="REVIEW_RIGHT")
    lately = datetime.now(UTC) - timedelta(hours=1)

    assert listed(backend, subset="SUBSET_SUSPECT") == ["flagged", "suspicious", "found"]
    assert listed(backend, subset="SUBSET_SAMPLED") == ["sampled"]
    assert listed(backend, reviewed=True) == ["suspicious"]
    assert listed(backend, subset="SUBSET_SUSPECT", reviewed=False, start_time=lately) == [
        "flagged"
    ]
    assert listed(backend, end_time=lately) == ["found"]
