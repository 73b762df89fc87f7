"""A report may arrive twice: a client replays to another gate, or an answer is lost."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest

from tests.retry.backend import Backend, reason
from tests.support.calls import refused
from trueloom.retry.service import DESCRIPTOR
from trueloom.runtime.channels import open_blocking_channel
from trueloom.type.v1.assessment_pb2 import ACTION_DELIVER


@contextmanager
def losing_answers(backend):
    """Yields a backend whose reports reach the server and commit, but are never answered."""
    committed, done = threading.Event(), threading.Event()

    def forward(request, _):
        send = backend.channel.unary_unary(f"/{DESCRIPTOR.full_name}/ReportTurn")
        send(request, metadata=backend.tenant.backend)
        committed.set()
        done.wait()
        return b""

    handlers = {"ReportTurn": grpc.unary_unary_rpc_method_handler(forward)}
    service = grpc.method_handlers_generic_handler(DESCRIPTOR.full_name, handlers)
    relay = grpc.server(ThreadPoolExecutor(1), [service])
    port = relay.add_insecure_port("127.0.0.1:0")
    relay.start()
    try:
        with open_blocking_channel(f"127.0.0.1:{port}") as channel:
            grpc.channel_ready_future(channel).result(60)
            yield Backend(channel, backend.tenant, timeout=1)
            assert committed.wait(60)
    finally:
        done.set()
        relay.stop(0).wait()


def verdicts_on(backend, model):
    return round(backend.route("t1", task="lookup", candidates=[model]).estimates[0].verdicts)


def test_a_report_that_commits_but_times_out_changes_nothing_when_repeated(backend):
    with losing_answers(backend) as unlucky, pytest.raises(grpc.RpcError) as lost:
        unlucky.report_fault("t1")
    assert lost.value.code() is grpc.StatusCode.DEADLINE_EXCEEDED
    [committed] = backend.ListTickets().tickets

    repeated = backend.grant("t1")

    assert (repeated.id, repeated.lease_expire_time) == (committed.id, committed.lease_expire_time)
    assert backend.grant("t1") == repeated
    assert len(backend.ListTurns().turns) == verdicts_on(backend, "small") == 1
    assert reason(backend.report_fault("t2")) == "scheduled", "the cap counted one grant"


def test_a_repeated_clean_report_is_recorded_and_learned_once(backend):
    assert [reason(backend.report("t1")) for _ in range(3)] == ["no_fault"] * 3
    assert len(backend.ListTurns().turns) == verdicts_on(backend, "small") == 1


def test_simultaneous_copies_of_a_report_share_one_lease(backend):
    with ThreadPoolExecutor(8) as pool:
        tickets = list(pool.map(backend.grant, ["t1"] * 8))
    assert len({(ticket.id, ticket.lease_token) for ticket in tickets}) == 1


def test_a_repeat_is_not_told_another_workers_token(backend):
    backend.release(backend.grant())
    backend.ClaimTickets()

    repeated = backend.report_fault("t1")
    assert (reason(repeated), repeated.HasField("ticket")) == ("already_retried", False)


def test_repeating_an_older_turn_does_not_supersede_a_newer_ones_ticket(backend):
    backend.report("t1")
    ticket = backend.grant("t2")
    backend.report("t1")
    backend.route("t1", candidates=["small"])

    assert backend.state_of(ticket) == "leased"


def test_a_turn_id_reused_for_a_good_reply_does_not_get_the_old_grant(backend):
    backend.grant("t1")
    with refused("ALREADY_EXISTS", "context.turn_id"):
        backend.report("t1")


@pytest.mark.parametrize("order", [(False, True), (True, False)])
def test_a_delivered_reply_has_no_live_ticket_whichever_report_lands_first(backend, order):
    decisions = [backend.report_fault("t1", delivered=delivered) for delivered in order]

    assert reason(decisions[-1]) == reason(backend.report_fault("t1")) == "superseded"
    assert {backend.state_of(t) for t in backend.ListTickets().tickets} <= {"superseded"}
    assert (backend.turn("t1").action, backend.turn("t1").auto_retry) == (ACTION_DELIVER, False)


def test_delivery_does_not_void_a_retry_that_has_begun(backend):
    ticket = backend.begin(backend.grant())

    assert reason(backend.report_fault("t1", delivered=True)) == "already_retried"
    assert backend.state_of(ticket) == "begun"
