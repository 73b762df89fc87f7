"""One tenant takes all that it can, and another's faulty reply must still be withheld."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import asyncpg
import pytest

from tests.support.calls import refused
from tests.support.databases import new_database
from tests.support.processes import Server, wait_until
from tests.support.tenants import new_tenant
from tests.system import turns
from tests.system.api import Api
from trueloom.retry.v1 import queue_pb2, retry_pb2
from trueloom.retry.v1.retry_pb2_grpc import RetryServiceStub
from trueloom.runtime.channels import open_channel
from trueloom.type.v1.assessment_pb2 import ACTION_SUPPRESS

SEATS = 30


@pytest.fixture(scope="module")
def system(cluster, keys_file):
    url = new_database(cluster, "retry")
    limits = {"max_calls": SEATS, "max_streams": 3 * SEATS, "database_timeout_seconds": 120}
    with Server("serve", "retry", database_url=url, keys_file=keys_file, **limits) as retry:
        settings = {"retry_address": retry.address, "report_timeout_seconds": 20}
        with Server("serve", "gate", keys_file=keys_file, **settings) as gate:
            yield SimpleNamespace(url=url, retry=retry, gate=gate)


@asynccontextmanager
async def flooding(retry, tenant, rpc, request, count):
    def started():
        return retry.metric("grpc_server_started_total", grpc_method=rpc)

    async with open_channel(retry.address) as channel:
        send, goal = getattr(RetryServiceStub(channel), rpc), started() + count
        calls = [send(request, metadata=tenant.backend) for _ in range(count)]
        await asyncio.to_thread(wait_until, lambda: started() >= goal, "the flood to arrive")
        yield calls


def is_withheld(gate, tenant, conversation="chat"):
    with Api.at(gate.address, tenant.backend) as api:
        shown, verdict = turns.gated(api, turns.surrender(turns.context(conversation)))
    return (shown, verdict.action) == ("", ACTION_SUPPRESS)


@asynccontextmanager
async def stuck_on_one_conversation(system, tenant, count):
    assert is_withheld(system.gate, tenant)
    holder = await asyncpg.connect(system.url)
    await holder.execute("BEGIN")
    await holder.execute(
        "SELECT FROM retry.conversations WHERE tenant = $1 FOR UPDATE", tenant.name
    )
    flag = retry_pb2.FlagTurnRequest(context=turns.context("chat"))
    try:
        async with flooding(system.retry, tenant, "FlagTurn", flag, count):
            yield
    finally:
        await holder.close()


async def test_stuck_callers_leave_seats_for_another_tenant(system, tenant):
    async with stuck_on_one_conversation(system, tenant, 2 * SEATS):
        with (
            Api.at(system.retry.address, tenant.admin) as api,
            refused("OVERLOADED", match="this tenant has its share"),
        ):
            api.retry.GetPolicy()
        assert is_withheld(system.gate, new_tenant())


async def test_stuck_callers_leave_connections_even_for_their_own_tenant(system, tenant):
    async with stuck_on_one_conversation(system, tenant, SEATS // 2):
        assert is_withheld(system.gate, tenant, "another")


async def test_idle_polls_take_no_seat_even_from_their_own_tenant(system, tenant):
    claim = queue_pb2.ClaimTicketsRequest(wait={"seconds": 30})
    async with flooding(system.retry, tenant, "ClaimTickets", claim, SEATS) as polls:
        assert is_withheld(system.gate, new_tenant())
        assert is_withheld(system.gate, tenant)
        assert not any(poll.done() for poll in polls)
