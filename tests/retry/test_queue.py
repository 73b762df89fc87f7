from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.retry.backend import reason, state
from tests.support.calls import refused
from tests.support.processes import wait_until
from trueloom.type.v1.ticket_pb2 import TICKET_STATE_EXPIRED, Ticket


def test_a_lapsed_lease_passes_to_a_worker_and_the_old_token_can_do_nothing(backend, let_pass):
    stale = backend.grant()
    assert not backend.ClaimTickets().tickets
    let_pass("31 seconds")
    with refused("STALE_LEASE"):
        backend.begin(stale)
    with refused("STALE_LEASE"):
        backend.release(stale, fail=True)
    [claimed] = backend.ClaimTickets().tickets
    before = backend.GetTicket(ticket_id=stale.id)

    for step in (backend.begin, backend.extend, backend.release, backend.answer):
        with refused("STALE_LEASE"):
            step(stale)

    assert backend.GetTicket(ticket_id=stale.id) == before
    assert state(backend.begin(claimed)) == "begun"


def test_an_unknown_ticket_and_another_tenants_look_the_same_and_nothing_changes(backend, stranger):
    ours = backend.grant()
    unknown = Ticket(id="tko_unknown", conversation_id="c", lease_token="x")
    steps = (stranger.begin, stranger.extend, stranger.release, stranger.state_of, stranger.answer)

    for ticket in (ours, unknown):
        for step in steps:
            with refused("NOT_FOUND", match="no such ticket"):
                step(ticket)
        with refused("NOT_FOUND", "context.ticket.id"):
            stranger.route("r1", context={"ticket": ticket}, candidates=["small"])

    assert backend.grant() == ours
    assert not stranger.ListTurns().turns


def test_of_many_requests_with_one_token_only_one_begins(backend):
    ticket = backend.grant()
    with ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(backend.begin, ticket) for _ in range(8)]
    assert sum(attempt.exception() is None for attempt in tries) == 1


def test_begin_may_be_repeated_only_with_its_request_id(backend):
    ticket = backend.grant()
    assert backend.begin(ticket, "first") == backend.begin(ticket, "first")
    for other in ("second", ""):
        with refused("WRONG_STATE", match="already begun"):
            backend.begin(ticket, other)


def test_a_begun_ticket_whose_worker_dies_fails_and_is_never_handed_out_again(backend, let_pass):
    ticket = backend.begin(backend.grant())
    let_pass("31 seconds")

    assert not backend.ClaimTickets().tickets
    assert backend.state_of(ticket) == "failed"
    assert reason(backend.flag("t1").decision) == "already_retried"
    with refused("STALE_LEASE"):
        backend.extend(ticket)


def test_an_answer_that_comes_after_the_ticket_failed_is_still_paired(backend, let_pass):
    ticket = backend.begin(backend.grant())
    let_pass("31 seconds")
    backend.answer(ticket)

    assert (backend.state_of(ticket), backend.turn("r1").auto_retry_of) == ("failed", "t1")


def test_extending_keeps_a_begun_ticket_past_the_time_to_begin_but_not_an_idle_one(
    backend, let_pass
):
    working, idle = backend.begin(backend.grant()), backend.grant(conversation="idle")
    for _ in range(14):
        let_pass("15 seconds")
        backend.extend(working), backend.extend(idle)
    for _ in range(6):
        let_pass("15 seconds")
        backend.extend(working)

    assert (backend.state_of(working), backend.state_of(idle)) == ("begun", "expired")


@pytest.mark.parametrize(
    ("begun", "fail", "expected"),
    [(False, False, "pending"), (False, True, "failed"), (True, False, "failed")],
)
def test_releasing_requeues_only_what_has_not_begun(backend, begun, fail, expected):
    ticket = backend.grant()
    if begun:
        backend.begin(ticket)

    assert [state(backend.release(ticket, fail=fail)) for _ in range(2)] == [expected] * 2
    assert len(backend.ClaimTickets().tickets) == (expected == "pending")


def test_a_ticket_that_nobody_asks_about_expires_and_is_counted(backend, let_pass, retry_server):
    def expired():
        return retry_server.metric("trueloom_retry_tickets_ended_total", state="expired")

    before, ticket = expired(), backend.release(backend.grant())
    let_pass("2 minutes")
    wait_until(lambda: retry_server.metric("trueloom_retry_queue_age_seconds") >= 120, "the age")
    assert retry_server.metric("trueloom_retry_queue_depth", state="pending") >= 1

    let_pass("3 minutes")
    assert not backend.ClaimTickets().tickets
    listed = wait_until(lambda: backend.ListTickets(state=TICKET_STATE_EXPIRED).tickets, "expiry")
    assert [each.id for each in listed] == [ticket.id]
    wait_until(lambda: expired() > before, "the count")


@pytest.mark.parametrize("news", ["report", "route"])
def test_a_newer_human_turn_supersedes_and_extend_lease_says_so(backend, news):
    ticket = backend.begin(backend.grant())
    tell = backend.report if news == "report" else backend.route
    fields = {"candidates": ["small"]} if news == "route" else {}

    tell("nudge", context={"origin": "ORIGIN_NUDGE"}, **fields)
    assert state(backend.extend(ticket)) == "begun"
    tell("t2", **fields)
    assert state(backend.extend(ticket)) == "superseded"


def test_a_superseded_ticket_cannot_begin(backend):
    ticket = backend.grant()
    backend.report("t2")
    with refused("WRONG_STATE", match="superseded"):
        backend.begin(ticket)


def test_a_ticket_takes_one_answer_after_it_has_begun_in_its_own_conversation(backend):
    ticket = backend.grant()
    with refused("WRONG_STATE", match="BeginRetry"):
        backend.answer(ticket)
    backend.begin(ticket)
    with refused("INVALID_FIELD", "context.turn_id"):
        backend.answer(ticket, "t1")
    with refused("INVALID_FIELD", "context.conversation_id"):
        backend.answer(ticket, conversation="elsewhere")
    backend.answer(ticket, "r1")
    with refused("WRONG_STATE", match="already been answered"):
        backend.answer(ticket, "r2")


def test_a_coached_attempt_keeps_the_ticket_and_a_providers_error_fails_it(backend):
    ticket = backend.begin(backend.grant())
    backend.answer(ticket, faulty=True, action="ACTION_COACH")
    assert backend.state_of(ticket) == "begun"

    backend.answer(ticket, attempt=2, assessment={"finish_reason": "FINISH_REASON_ERROR"})
    assert backend.state_of(ticket) == "failed"


def test_claims_take_the_oldest_that_pass_their_filters(backend, stranger):
    for name, region, private in [("a", "eu", True), ("b", "us", False), ("c", "eu", False)]:
        fields = {"metadata": {"region": region}, "context": {"private": private}}
        backend.release(backend.grant(conversation=name, **fields))

    def claim(**fields):
        return [ticket.conversation_id for ticket in backend.ClaimTickets(**fields).tickets]

    assert not stranger.ClaimTickets().tickets
    assert claim(max_tickets=9, metadata={"region": "eu"}, skip_private=True) == ["c"]
    assert [claim(), claim(), claim(wait={"nanos": 1_000_000})] == [["a"], ["b"], []]


def test_a_waiting_claim_gets_a_ticket_that_is_released_later(backend, retry_server):
    def claims():
        return retry_server.metric("grpc_server_started_total", grpc_method="ClaimTickets")

    ticket, before = backend.grant(), claims()
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(backend.ClaimTickets, wait={"seconds": 30})
        wait_until(lambda: claims() > before, "the claim to start")
        backend.release(ticket)
        assert [claimed.id for claimed in waiting.result().tickets] == [ticket.id]


def test_only_a_tickets_holder_is_told_its_token(backend):
    ticket = backend.grant()
    seen = [backend.GetTicket(ticket_id=ticket.id).ticket, *backend.ListTickets().tickets]
    assert [each.lease_token for each in seen] == ["", ""]
