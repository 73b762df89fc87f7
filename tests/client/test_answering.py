import asyncio
import time

import pytest

from tests.client.turns import (
    ANSWER,
    ASKED,
    CALENDAR,
    GIVING_UP,
    QUESTION,
    SURRENDER,
    events_of,
    slugs,
    text_of,
)
from tests.support.databases import new_database
from tests.support.processes import Server, free_port
from trueloom.client import Client, ToolCall
from trueloom.client.starts import new_start
from trueloom.gate.v1.gate_pb2 import CheckReplyRequest
from trueloom.gate.v1.verdict_pb2 import Hold, Verdict
from trueloom.retry.v1.queue_pb2 import GetTicketRequest
from trueloom.retry.v1.retry_pb2 import FlagTurnRequest
from trueloom.retry.v1.router_pb2 import RouteTurnRequest
from trueloom.type.v1 import assessment_pb2, ticket_pb2
from trueloom.type.v1.context_pb2 import TurnContext

LOOKED = ToolCall("calendar_list_events", "{}", "Standup at 9", id="1")
CONTEXT = TurnContext(conversation_id="c", turn_id="t")


def good(instruction, model):
    return [LOOKED, f"[[SHAPE: report]] {ANSWER}"]


def broken(instruction, model):
    raise ConnectionError("the model is down")


async def ticket_of(loom, reply):
    request = GetTicketRequest(ticket_id=reply.verdicts[0].retry.ticket.id)
    return (await loom.retry.GetTicket(request)).ticket


@pytest.fixture(scope="module")
def short_leases(cluster):
    url = new_database(cluster, "retry")
    with Server("serve", "retry", database_url=url, lease_seconds=2) as retry:
        settings = {"retry_address": retry.address, "report_timeout_seconds": 30}
        with Server("serve", "gate", **settings) as gate:
            yield {"gate": gate.address, "retry": retry.address, "timeout": 60}


async def test_a_suppressed_reply_is_replaced_by_its_retry(loom):
    async def again(instruction, model):
        assert (await ticket_of(loom, reply)).state == ticket_pb2.TICKET_STATE_BEGUN
        assert GIVING_UP in instruction and model == "small"
        return good(instruction, model)

    reply = loom.stream_reply([SURRENDER], **ASKED, again=again)
    kinds = [type(event) for event in await events_of(reply)]
    assert kinds == [Hold, Verdict, ticket_pb2.Ticket, ToolCall, str, Verdict]
    assert reply.text == ANSWER
    assert slugs(reply.verdicts[0]) == ["capability_surrender"]
    assert (await ticket_of(loom, reply)).state == ticket_pb2.TICKET_STATE_COMPLETED


async def test_a_streamed_fault_is_retried_behind_itself(loom):
    reply = loom.stream_reply([GIVING_UP], **ASKED, again=good)
    assert await text_of(reply) == f"{GIVING_UP}\n\n{ANSWER}"


@pytest.mark.parametrize("again", [None, broken])
async def test_the_original_is_shown_when_no_retry_comes(loom, again):
    reply = loom.stream_reply([SURRENDER], **ASKED, again=again)
    assert await text_of(reply) == GIVING_UP
    assert reply.verdicts[0].action == assessment_pb2.ACTION_SUPPRESS
    assert [skipped.part for skipped in reply.skipped] == ["retry"]
    assert (await ticket_of(loom, reply)).state == ticket_pb2.TICKET_STATE_FAILED


async def test_the_original_is_shown_when_the_retry_is_empty(loom):
    reply = loom.stream_reply([SURRENDER], **ASKED, again=lambda *_: ["[[SHAPE: chat]]"])
    assert await text_of(reply) == GIVING_UP


async def test_the_original_follows_a_retry_that_broke_off(loom):
    async def again(*_):
        yield "[[SHAPE: report]] You have"
        raise ConnectionError

    reply = loom.stream_reply([SURRENDER], **ASKED, again=again)
    assert await text_of(reply) == f"You have\n\n{GIVING_UP}"


async def test_the_model_is_not_asked_when_the_retry_cannot_begin(gate_server, tenant):
    asked, nowhere = [], f"127.0.0.1:{free_port()}"
    async with Client(gate_server.address, retry=nowhere, key=tenant.key()) as loom:
        reply = loom.stream_reply([SURRENDER], **ASKED, again=lambda *how: asked.append(how))
        assert await text_of(reply) == GIVING_UP
    assert not asked


async def test_a_ticket_gets_one_answer_however_many_try(loom):
    await text_of(loom.stream_reply(["[[SHAPE: chat]] Hello."], context=CONTEXT))
    ticket = (await loom.retry.FlagTurn(FlagTurnRequest(context=CONTEXT))).decision.ticket
    replies = [loom.stream_reply(ticket, **ASKED, again=good) for _ in range(3)]
    assert sorted(await asyncio.gather(*map(text_of, replies))) == ["", "", ANSWER]


async def test_buffered_mode_coaches_the_same_model(loom):
    reply = loom.stream_reply([SURRENDER], **ASKED, mode="buffered", again=good)
    assert await text_of(reply) == ANSWER
    actions = [verdict.action for verdict in reply.verdicts]
    assert actions == [assessment_pb2.ACTION_COACH, assessment_pb2.ACTION_DELIVER]


@pytest.mark.parametrize("again", [None, broken])
async def test_the_last_attempt_is_shown_when_coaching_fails(loom, again):
    reply = loom.stream_reply([SURRENDER], **ASKED, mode="buffered", again=again)
    assert await text_of(reply) == GIVING_UP
    assert [skipped.part for skipped in reply.skipped] == ["coach"]


async def test_a_retry_outlives_its_first_lease(short_leases):
    async def slow(*how):
        first = (await ticket_of(loom, reply)).lease_expire_time.ToMilliseconds() / 1000
        while time.time() < first + 0.2:
            await ticket_of(loom, reply)
        return good(*how)

    async with Client(**short_leases) as loom:
        reply = loom.stream_reply([SURRENDER], **ASKED, again=slow)
        assert await text_of(reply) == ANSWER
        assert (await ticket_of(loom, reply)).state == ticket_pb2.TICKET_STATE_COMPLETED


async def test_a_newer_turn_stops_the_retry_and_shows_nothing(short_leases):
    async def overtaken(*_):
        newer = TurnContext(conversation_id="c", turn_id="newer")
        await loom.retry.RouteTurn(RouteTurnRequest(context=newer, candidates=["small"]))
        await asyncio.Event().wait()

    async with Client(**short_leases) as loom:
        reply = loom.stream_reply([SURRENDER], **ASKED, context=CONTEXT, again=overtaken)
        assert await text_of(reply) == ""
    assert reply.skipped[0].reason == "the conversation has moved on"


async def test_failing_open_voids_the_ticket_of_a_gate_that_died(loom, retry_server, tenant):
    start = new_start(CONTEXT, QUESTION, tools=[CALENDAR], model="small")
    lost = (await loom.gate.CheckReply(CheckReplyRequest(start=start, reply=SURRENDER))).verdict
    async with Client(retry_server.address, gate=False, key=tenant.key(), timeout=60) as alone:
        assert await text_of(alone.stream_reply([SURRENDER], **ASKED, context=CONTEXT)) == GIVING_UP
    ticket = (await loom.retry.GetTicket(GetTicketRequest(ticket_id=lost.retry.ticket.id))).ticket
    assert ticket.state == ticket_pb2.TICKET_STATE_SUPERSEDED
