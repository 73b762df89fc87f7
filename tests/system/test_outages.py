"""PostgreSQL goes away under four running processes, and comes back."""

import uuid
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest

from tests.support.calls import refused
from tests.support.databases import frozen, new_database
from tests.support.processes import Server, wait_until
from tests.system import turns
from tests.system.api import Api, serving
from trueloom.cli.suite import STATEFUL
from trueloom.runtime.postgres.cluster import Cluster, ClusterSettings
from trueloom.type.v1.assessment_pb2 import ACTION_DELIVER
from trueloom.type.v1.ticket_pb2 import RETRY_REASON_UNAVAILABLE

TURN = turns.context("during")
TURN_CALLS = {
    "retry.RouteTurn": {"context": TURN, "candidates": ["small"]},
    "tailor.FitTurn": {"context": TURN, "user_message": turns.QUESTION},
    "recall.SearchNotes": {"context": TURN, "space_id": "team", "query": turns.QUESTION},
}


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    with ExitStack() as stack:
        folder = tmp_path_factory.mktemp("outages")
        cluster = stack.enter_context(Cluster(ClusterSettings(data_dir=folder)))
        url = new_database(cluster, *STATEFUL)
        settings = {"database_url": url, "database_timeout_seconds": 3}
        stateful = {n: stack.enter_context(Server("serve", n, **settings)) for n in STATEFUL}
        settings = {"retry_address": stateful["retry"].address, "report_timeout_seconds": 30}
        gate = stack.enter_context(Server("serve", "gate", **settings))
        addresses = {name: server.address for name, server in stateful.items()}
        api = stack.enter_context(Api.at(addresses | {"gate": gate.address}))
        yield SimpleNamespace(cluster=cluster, gate=gate, stateful=stateful.values(), api=api)


@contextmanager
def stopped(cluster):
    cluster.stop()
    try:
        yield
    finally:
        cluster.start()


def suspended(cluster):
    return frozen(cluster.server.pid)


@pytest.mark.parametrize("outage", [stopped, suspended])
def test_the_gate_serves_on_while_the_others_turn_unready_and_all_recover(system, outage):
    api, conversation = system.api, uuid.uuid4().hex
    turns.run_across_all_four(api, f"before-{conversation}")

    with outage(system.cluster):
        # Made before the outage is noticed, and allowed ten minutes. It must not wait them out.
        with refused("DATABASE_UNAVAILABLE"):
            api.recall.EraseSpace(space_id="team")

        wait_until(lambda: not any(serving(s.address) for s in system.stateful), "unreadiness")
        for server in system.stateful:
            assert serving(server.address, "liveness")
            assert server.metric("trueloom_database_up") == 0
        for rpc, request in TURN_CALLS.items():
            with refused("DATABASE_UNAVAILABLE"):
                api.call(rpc, request)

        assert serving(system.gate.address)
        shown, verdict = turns.gated(api, turns.surrender(turns.context(conversation)))
        assert (shown, verdict.action) == (turns.SURRENDER, ACTION_DELIVER)
        assert verdict.assessment.findings
        assert (verdict.retry.reason, verdict.recorded) == (RETRY_REASON_UNAVAILABLE, False)

    wait_until(lambda: all(serving(s.address) for s in system.stateful), "readiness")
    turns.run_across_all_four(api, f"after-{conversation}")
    # The turn that was delivered meanwhile reaches the ledger late, and gets no second answer.
    (late,) = wait_until(lambda: api.retry.ListTurns(conversation_id=conversation).turns, "it")
    assert (late.reply, late.ticket_id) == (turns.SURRENDER, "")
