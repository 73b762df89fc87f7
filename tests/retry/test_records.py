from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from tests.retry.backend import DEFLECTION, REFUND, reason, state
from tests.support.calls import refused
from tests.support.processes import wait_until
from trueloom.runtime.postgres.connecting import DatabaseSettings, connected


def pages(list_page, field, **filters):
    token, found = "", []
    while True:
        page = list_page(page_token=token, **filters)
        found.append([each.turn_id for each in getattr(page, field)])
        if not (token := page.next_page_token):
            return found


def test_turns_and_tickets_are_paged_newest_first_and_filtered(backend, query):
    for number in range(5):
        report = backend.report_fault if number % 2 == 0 else backend.report
        report(f"t{number}", conversation=f"c{number}", model=f"m{number // 3}")

    assert pages(backend.ListTurns, "turns", page_size=2) == [["t4", "t3"], ["t2", "t1"], ["t0"]]
    assert pages(backend.ListTurns, "turns", model="m0", slug=DEFLECTION["slug"]) == [["t2", "t0"]]
    assert pages(backend.ListTurns, "turns", conversation_id="c1") == [["t1"]]
    assert pages(backend.ListTickets, "tickets", page_size=2) == [["t4", "t2"], ["t0"]]
    assert pages(backend.ListTickets, "tickets", conversation_id="c2") == [["t2"]]

    query("UPDATE retry.turns SET create_time = now() WHERE {ours}")
    assert len(pages(backend.ListTurns, "turns", page_size=1)) == 5, "ties lose no turn"


def test_a_page_of_long_replies_is_cut_to_fit_a_default_client(backend):
    for number in range(4):
        backend.report(f"t{number}", reply="x" * 2**20)
    assert pages(backend.ListTurns, "turns") == [["t3", "t2"], ["t1", "t0"]]


def test_a_page_is_also_cut_for_the_writes_that_turns_and_tickets_list(backend):
    backend.set_policy(retry_after_writes=True)
    writes = [REFUND | {"id": str(number), "arguments": "x" * 4000} for number in range(250)]
    for number in range(3):
        backend.grant(f"t{number}", conversation=f"c{number}", assessment={"writes": writes})

    assert pages(backend.ListTurns, "turns") == [["t2", "t1"], ["t0"]]
    assert pages(backend.ListTickets, "tickets") == [["t2", "t1"], ["t0"]]


def test_stats_say_whether_retries_got_better_answers(backend, stranger):
    for name, faulty in [("a", False), ("b", False), ("c", True), ("flagged", False)]:
        backend.answer(backend.begin(backend.grant(conversation=name)), faulty=faulty)
    backend.flag("r1", conversation="flagged")
    backend.report("t1", conversation="unmarked", assessment={"sentinel_followed": False})
    for name, correct in [("a", False), ("a", True), ("b", False)]:
        backend.ReviewTurn(conversation_id=name, turn_id="t1", correct=correct)

    stats = backend.GetStats()

    models = [(m.model, m.replies, m.faulty, m.flagged, m.sentinel_followed) for m in stats.models]
    assert models == [("small", 5, 4, 0, 4), ("large", 4, 1, 1, 4)]
    [pair], [slug] = stats.pairs, stats.slugs
    assert (pair.first_model, pair.retry_model) == ("small", "large")
    assert (pair.retries, pair.rescued) == (slug.retries, slug.rescued) == (4, 2)
    assert (slug.findings, slug.reviewed, slug.correct) == (5, 2, 1)
    decisions = {reason(each): each.replies for each in stats.decisions}
    assert decisions == {"scheduled": 4, "no_fault": 4, "not_human": 1}
    assert not stranger.GetStats().ListFields()
    assert not backend.GetStats(end_time=datetime.now(UTC) - timedelta(hours=1)).ListFields()


async def test_slow_stats_leave_connections_for_turns(backend, retry_server):
    def asked():
        return retry_server.metric("grpc_server_started_total", grpc_method="GetStats")

    settings = DatabaseSettings().at(retry_server.settings["database_url"])
    goal = asked() + settings.database_pool_size
    with ThreadPoolExecutor(settings.database_pool_size) as pool:
        async with connected(settings) as sql, sql.transaction():
            await sql.execute("LOCK TABLE retry.counts")
            waiting = [pool.submit(backend.GetStats) for _ in range(settings.database_pool_size)]
            wait_until(lambda: asked() >= goal, "the stats to start")
            assert reason(backend.report("t1")) == "no_fault"
            assert not any(call.done() for call in waiting)
    assert not any(call.exception() for call in waiting)


def test_a_review_needs_a_real_finding_and_a_judgement(backend):
    backend.report_fault("t1")
    turn = {"conversation_id": "c", "turn_id": "t1"}
    with refused("INVALID_FIELD", "finding_index"):
        backend.ReviewTurn(**turn, finding_index=1, correct=True)
    with refused("INVALID_FIELD", "correct"):
        backend.ReviewTurn(**turn)
    with refused("NOT_FOUND"):
        backend.ReviewTurn(**turn, attempt=2, correct=True)

    assert dict(backend.ReviewTurn(**turn, correct=False).turn.reviews) == {0: False}


def test_a_policy_changes_only_where_asked_and_can_go_back_to_its_defaults(backend):
    backend.set_policy(cap=5, models=[{"name": "small", "cost": 2}])
    changed = backend.set_policy(cost_weight=0.5)
    assert (changed.cap, changed.models[0].cost, changed.text_retention_days) == (5, 2, 30)

    reset = backend.UpdatePolicy(policy={"auto_retry": False}, update_mask={"paths": ["cap"]})
    assert (reset.policy.cap, reset.policy.auto_retry) == (2, True)
    assert backend.GetPolicy().policy == reset.policy


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"policy": {"cap": -1}}, "policy.cap"),
        ({"policy": {"cost_weight": float("nan")}}, "policy.cost_weight"),
        ({"policy": {"text_retention_days": 0}}, "policy.text_retention_days"),
        ({"policy": {"models": [{"name": " "}]}}, "policy.models[0].name"),
        ({"policy": {"models": [{"name": "a"}, {"name": "a"}]}}, "policy.models[1].name"),
        ({"policy": {"models": [{"name": "a", "cost": -1}]}}, "policy.models[0].cost"),
        ({"policy": {}, "update_mask": {"paths": ["auto_retry", "caps"]}}, "update_mask"),
    ],
)
def test_an_invalid_policy_is_refused_whole(backend, change, field):
    before = backend.set_policy(cap=3)
    with refused("INVALID_FIELD", field):
        backend.UpdatePolicy(**change | {"policy": change["policy"] | {"auto_retry": False}})
    assert backend.GetPolicy().policy == before


def test_erasure_leaves_nothing_stops_the_worker_and_refuses_late_writes(backend, stranger, query):
    backend.route("t1", candidates=["small"])
    backend.answer(backend.begin(backend.grant("t1")))
    working = backend.begin(backend.grant("t2", context={"actor_id": "ana"}, metadata={"k": "ana"}))
    backend.report("t1", conversation="kept")
    stranger.report("t1")

    erased = backend.EraseConversation(conversation_id="c")

    assert (erased.erased_turns, erased.cancelled_tickets) == (3, 1)
    assert state(backend.extend(working)) == "superseded"
    late = [backend.answer(working, "r2"), backend.report("t3"), backend.flag("t2").decision]
    assert {reason(decision) for decision in late} == {"erased"}
    assert [turn.conversation_id for turn in backend.ListTurns().turns] == ["kept"]
    left = query("SELECT t FROM retry.tickets t WHERE {ours}")
    assert not any(trace in left for trace in ("ana", "config.yaml", "deflection"))
    assert query("SELECT count(*) FROM retry.pairs WHERE {ours}") == "0"
    backend.route("t4", candidates=["small"])
    assert query("SELECT count(*) FROM retry.arrivals WHERE {ours}") == "0"
    assert stranger.turn("t1").reply


def test_a_conversation_can_be_erased_before_it_is_seen(backend):
    backend.EraseConversation(conversation_id="c")
    assert reason(backend.report("t1")) == "erased"
