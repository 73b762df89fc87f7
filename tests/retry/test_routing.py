import pytest

from tests.retry.backend import Backend
from tests.support.calls import refused
from tests.support.processes import Server, wait_until
from trueloom.retry.v1.router_pb2 import (
    ROUTE_REASON_ONLY_CANDIDATE,
    ROUTE_REASON_STICKY,
    ROUTE_REASON_TICKET,
)
from trueloom.runtime.channels import open_blocking_channel


def beliefs(backend, **fields):
    estimates = backend.route(task="lookup", **fields).estimates
    return {each.model: (each.clean_rate, each.verdicts) for each in estimates}


def test_the_router_works_with_no_data_one_verdict_and_a_changed_list_across_a_restart(
    backend, retry_server, query
):
    backend.set_policy(models=[{"name": "small"}, {"name": "large"}])
    assert beliefs(backend) == {"small": (0.9, 0), "large": (0.9, 0)}
    assert not backend.route().HasField("sentinel_compliance")

    backend.report_fault("t0")
    learned = beliefs(backend)
    assert learned["small"] < (0.9, 0)
    wait_until(lambda: query("SELECT count(*) FROM retry.lessons WHERE {ours}") == "0", "the fold")

    with (
        Server("serve", "retry", **retry_server.settings) as fresh,
        open_blocking_channel(fresh.address) as channel,
    ):
        restarted = Backend(channel, backend.tenant)
        assert beliefs(restarted) == learned
        restarted.set_policy(models=[{"name": "small"}, {"name": "new"}])
        assert beliefs(restarted) == {"small": learned["small"], "new": (0.9, 0)}


def test_verdicts_steer_their_own_tenants_traffic(backend, stranger):
    for number in range(15):
        backend.report_fault("t1", conversation=f"bad {number}", model="small")
        backend.report("t1", conversation=f"good {number}", model="large")

    picks = {backend.route(task="lookup", candidates=["small", "large"]).model for _ in range(10)}
    assert picks == {"large"}
    assert beliefs(stranger, candidates=["small"]) == {"small": (0.9, 0)}


@pytest.mark.parametrize(
    "fields",
    [
        {"mode": "MODE_SHADOW"},
        {"attempt": 2},
        {"assessment": {"finish_reason": "FINISH_REASON_CANCELLED"}},
        {"assessment": {"unchecked": ["UNCHECKED_REASON_LANGUAGE"]}},
    ],
)
def test_a_reply_that_was_no_fair_test_teaches_nothing(backend, fields):
    backend.report("t1", **fields)
    assert beliefs(backend, candidates=["small"]) == {"small": (0.9, 0)}


def test_a_retry_teaches_about_retries_and_not_about_first_answers(backend):
    backend.set_policy(models=[{"name": "large"}])
    ticket = backend.begin(backend.grant())
    backend.answer(ticket, faulty=True)

    assert beliefs(backend) == {"large": (0.9, 0)}
    assert beliefs(backend, context={"ticket": ticket})["large"][1] == 1


def test_a_retry_is_routed_to_its_tickets_model(backend):
    backend.set_policy(models=[{"name": "small"}, {"name": "large"}])
    ticket = backend.grant()
    routed = backend.route("r1", context={"ticket": ticket})

    assert (routed.model, routed.reason) == (ticket.model, ROUTE_REASON_TICKET)
    assert backend.state_of(ticket) == "leased"


def test_a_sticky_conversation_keeps_its_model_until_that_fails_or_is_withdrawn(backend):
    def route(*candidates):
        return backend.route("next", candidates=candidates, sticky=True)

    backend.report("t1", model="small")
    kept = route("large", "small")
    assert (kept.model, kept.reason) == ("small", ROUTE_REASON_STICKY)
    assert route("large").reason == ROUTE_REASON_ONLY_CANDIDATE

    backend.report_fault("t2", model="small")
    assert route("large", "small").reason != ROUTE_REASON_STICKY


def test_a_route_gives_the_derived_task_and_the_models_sentinel_compliance(backend):
    for number in range(4):
        backend.report(f"t{number}", assessment={"sentinel_followed": number > 0})
    routed = backend.route("next", user_message="Please cancel my order", candidates=["small"])

    assert (routed.task, routed.sentinel_compliance) == ("action", pytest.approx(0.75, abs=0.01))


def test_with_no_models_anywhere_the_caller_is_told_how_to_name_some(backend):
    with refused("INVALID_FIELD", "candidates", match="trueloom retry policy"):
        backend.route()
