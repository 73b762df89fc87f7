"""Gates that die, with real processes."""

import asyncio
import socket
from contextlib import ExitStack
from functools import partial

import pytest

from tests.client.turns import ANSWER, ASKED, GIVING_UP, SURRENDER, slugs, text_of
from tests.support.processes import Server, free_port, wait_until
from trueloom.client import Client, ToolCall
from trueloom.gate.v1.verdict_pb2 import Hold
from trueloom.retry.v1.stats_pb2 import GetStatsRequest
from trueloom.type.v1 import assessment_pb2, ticket_pb2

BEFORE = ["[[SHA", "PE: chat]] Zoë 🎉 ", "wrote [[UNDERST"]
AFTER = ['ANDING: {"a": 1}]]', "thé rest [[SH", "APE: report]]ok \ud83c", "\udf89."]
CLEANED = "Zoë 🎉 wrote thé rest ok 🎉."


@pytest.fixture
def start_gate(retry_server, keys_file):
    settings = {"retry_address": retry_server.address, "report_timeout_seconds": 60}
    with ExitStack() as stack:

        async def start(**own):
            server = Server("serve", "gate", keys_file=keys_file, **settings | own)
            return await asyncio.to_thread(stack.enter_context, server)

        yield start


@pytest.fixture
def connect(retry_server, tenant):
    def client(*ports, timeout=60):
        gates = "ipv4:" + ",".join(f"127.0.0.1:{port}" for port in ports)
        return Client(gate=gates, retry=retry_server.address, key=tenant.key(), timeout=timeout)

    return client


def is_free(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


async def pausing(before, go_on, after):
    for chunk in before:
        yield chunk
    await go_on.wait()
    for chunk in after:
        yield chunk


async def read_across(loom, disaster):
    """Reads a reply, and lets `disaster` strike once its first text has been shown."""
    struck = asyncio.Event()
    reply = loom.stream_reply(pausing(BEFORE, struck, AFTER))
    async for _ in reply:
        if not struck.is_set():
            await disaster()
            struck.set()
    return reply


async def test_another_gate_goes_on_from_the_byte_where_one_was_killed(start_gate, connect):
    first, spare_port = await start_gate(), free_port()

    async def replace_it():
        await start_gate(port=spare_port)
        first.kill()

    async with connect(first.port, spare_port) as loom:
        reply = await read_across(loom, replace_it)
    assert reply.text == CLEANED == reply.verdicts[0].reply
    assert reply.verdicts[0].recorded and not reply.skipped


async def test_with_no_gate_left_the_reply_goes_on_without_its_markers(start_gate, connect):
    gate = await start_gate()

    async def kill_it():
        gate.kill()

    async with connect(gate.port, timeout=2) as loom:
        reply = await read_across(loom, kill_it)
    assert reply.text == CLEANED == reply.verdicts[0].reply
    assert [skipped.part for skipped in reply.skipped] == ["gate"]


async def test_a_held_reply_survives_its_gate_and_is_still_retried(start_gate, connect):
    first, spare_port, killed = await start_gate(), free_port(), asyncio.Event()
    looked = ToolCall("calendar_list_events", "{}", "Standup at 9")
    async with connect(first.port, spare_port) as loom:
        source = pausing([SURRENDER], killed, [" Sorry."])
        reply = loom.stream_reply(source, **ASKED, again=lambda *_: [looked, ANSWER])
        async for event in reply.events():
            if isinstance(event, Hold):
                await start_gate(port=spare_port)
                first.kill()
                killed.set()
    assert reply.text == ANSWER
    assert reply.verdicts[0].action == assessment_pb2.ACTION_SUPPRESS


async def test_without_a_gate_a_fault_is_shown_found_and_recorded(retry_server, tenant):
    async with Client(gate=False, retry=retry_server.address, key=tenant.key(), timeout=60) as loom:
        reply = loom.stream_reply([SURRENDER], **ASKED)
        assert await text_of(reply) == GIVING_UP
    (verdict,) = reply.verdicts
    assert slugs(verdict) == ["capability_surrender"] and verdict.recorded
    assert verdict.retry.reason == ticket_pb2.RETRY_REASON_UNAVAILABLE


@pytest.mark.parametrize("drain_seconds", [0, 60], ids=["streams cut", "streams drained"])
async def test_a_rolling_restart_under_200_streams_loses_nothing(
    start_gate, connect, drain_seconds
):
    gates = await asyncio.gather(*(start_gate(drain_timeout_seconds=drain_seconds) for _ in "ab"))
    phases = [asyncio.Barrier(201) for _ in range(3)]
    go_on = [asyncio.Event() for _ in phases]

    async def stream(number):
        yield "[[SHAPE: chat]] "
        for phase, signal in enumerate(go_on):
            yield f"é{number}.{phase};"
            await signal.wait()
        yield "end"

    async def read(loom, number):
        reply = loom.stream_reply(stream(number), model="small")
        async for _ in reply:
            if reply.text.endswith(";"):
                await phases[reply.text.count(";") - 1].wait()
        return reply

    async with connect(*(gate.port for gate in gates)) as loom:
        readers = asyncio.gather(*(read(loom, number) for number in range(200)))
        for old, everyone_is_mid_reply, signal in zip([*gates, None], phases, go_on, strict=True):
            await everyone_is_mid_reply.wait()
            if old:
                old.process.terminate()
                await asyncio.to_thread(wait_until, partial(is_free, old.port), "the port")
                await start_gate(port=old.port)
            signal.set()
        replies = await readers
        stats = await loom.retry.GetStats(GetStatsRequest())

    assert [reply.text for reply in replies] == [f"é{n}.0;é{n}.1;é{n}.2;end" for n in range(200)]
    assert not any(reply.skipped for reply in replies)
    assert all(len(reply.verdicts) == 1 and reply.verdicts[0].recorded for reply in replies)
    assert stats.models[0].replies == 200


async def test_a_gate_that_never_completes_a_connection_is_not_waited_for():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        async with Client(f"127.0.0.1:{silent.getsockname()[1]}", timeout=0.2) as loom:
            reply = loom.stream_reply("[[SHAPE: chat]] Hi")
            assert await asyncio.wait_for(text_of(reply), 8) == "Hi"
    assert [skipped.part for skipped in reply.skipped] == ["gate"]
