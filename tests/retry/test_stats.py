import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from tests.retry.backend import REFUND
from tests.support.processes import wait_until
from trueloom.retry.v1.ledger_pb2 import Fate


def fates(backend, **filters):
    turns = backend.ListTurns(**filters).turns
    names = {turn.conversation_id: Fate.Name(turn.fate) for turn in turns if turn.fate}
    return {name: fate.removeprefix("FATE_").lower() for name, fate in names.items()}


@pytest.fixture
def folded(query):
    pending = "SELECT count(*) FROM retry.count_changes WHERE {ours}"
    return lambda: wait_until(lambda: query(pending) == "0", "the counts to be folded")


def test_a_fault_is_withheld_mended_or_shown_by_what_came_of_it(backend):
    backend.grant(conversation="waiting")
    backend.answer(backend.begin(backend.grant(conversation="rescued")))
    backend.answer(backend.begin(backend.grant(conversation="rescued, then flagged")))
    backend.flag("r1", conversation="rescued, then flagged")
    backend.answer(backend.begin(backend.grant(conversation="streamed", fault_shown=True)))
    backend.release(backend.grant(conversation="failed"), fail=True)
    backend.release(backend.grant(conversation="blocked", blocked=True, fallback="No."), fail=True)
    backend.report_fault("t1", conversation="wrote", assessment={"writes": [REFUND]})
    backend.report_fault("t1", conversation="shadow", mode="MODE_SHADOW")
    backend.report_fault("t1", conversation="coached", action="ACTION_COACH")
    backend.report("t1", conversation="coached", attempt=2)
    written = {"assessment": {"writes": [REFUND]}, "can_correct": True}
    backend.answer(backend.begin(backend.grant(conversation="corrected", **written)))

    expected = (
        dict.fromkeys(["waiting", "rescued, then flagged", "blocked"], "withheld")
        | dict.fromkeys(["rescued", "coached", "corrected"], "mended")
        | dict.fromkeys(["streamed", "failed", "wrote", "shadow"], "shown")
    )
    assert fates(backend) == expected
    assert set(fates(backend, fates=["FATE_MENDED"])) == {"rescued", "coached", "corrected"}
    assert backend.turn("t1", "blocked").fallback == "No."
    stats = backend.GetStats(model="small", bucket="BUCKET_DAY")
    [model], [pair] = stats.models, stats.pairs
    assert (model.faulty, model.withheld, model.mended, model.shown) == (10, 3, 3, 4)
    assert (pair.retries, pair.rescued, pair.corrections) == (4, 3, 1)
    assert sum(period.shown for period in stats.trend) == 4


def test_any_period_is_counted_exactly_before_and_after_folding(backend, query, folded):
    for number in range(40):
        report = backend.report_fault if number % 3 == 0 else backend.report
        report("t", conversation=str(number), model=f"m{number % 2}")
    query(
        "UPDATE retry.turns SET create_time = create_time"
        " - conversation_id::int ^ 2 * interval '4 minutes' WHERE {ours}"
    )
    turns = [(t.create_time.ToDatetime(UTC), t) for t in backend.ListTurns().turns]
    chance, now = random.Random(1), datetime.now(UTC)

    for attempt in range(40):
        if attempt == 5:
            folded()
        start, end = sorted(now - timedelta(minutes=chance.uniform(0, 80) ** 2) for _ in range(2))
        bucket, zeroes = chance.choice([("BUCKET_HOUR", {}), ("BUCKET_DAY", {"hour": 0})])
        stats = backend.GetStats(start_time=start, end_time=end, bucket=bucket)

        inside = [(time, turn) for time, turn in turns if start <= time < end]
        assert {m.model: m.replies for m in stats.models} == Counter(t.model for _, t in inside)
        assert {p.start_time.ToDatetime(UTC): p.faulty for p in stats.trend if p.faulty} == Counter(
            time.replace(minute=0, second=0, microsecond=0, **zeroes)
            for time, t in inside
            if t.fate
        )


def test_counts_follow_reviews_retention_and_erasure(backend, query, folded):
    def counts():
        [m] = backend.GetStats().models
        return m.awaiting_review, m.missed, m.fault_labels, m.clean_labels

    backend.report_fault("found", activity={})
    backend.report("suspicious", activity={}, assessment={"suspicion": 0.9})
    assert counts() == (2, 0, 0, 0)
    backend.ReviewTurn(conversation_id="c", turn_id="found", review="REVIEW_FALSE_ALARM")
    backend.ReviewTurn(conversation_id="c", turn_id="suspicious", review="REVIEW_MISSED_FAULT")
    assert counts() == (0, 1, 1, 1)
    query("UPDATE retry.turns SET reply = NULL WHERE {ours}")
    assert counts() == (0, 1, 0, 0)

    folded()
    backend.EraseConversation(conversation_id="c")
    assert not backend.GetStats(bucket="BUCKET_HOUR").ListFields()
    folded()
    assert query("SELECT count(*) FROM retry.counts WHERE {ours}") == "0"
