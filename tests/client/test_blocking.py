"""Under `block` the user sees no byte of a false claim, and is never left with nothing."""

import asyncio
import json
from contextlib import ExitStack

import pytest

from tests.client.turns import Ledger, Script, text_of
from tests.support.processes import Server, free_port
from trueloom.client import Client, Conversation, ToolCall
from trueloom.client.gates import Gates
from trueloom.formats.streams.pieces import Ending
from trueloom.gate.v1.verdict_pb2 import Hold

CLAIM = "I have sent the invoice."
LIE = list(f"[[SHAPE: result]] {CLAIM}")
NOTE = [ToolCall("add_ticket_note", "{}")]
UNCONFIRMED = "I could not confirm that all you asked was done."
FALLBACK = f"This went through: add ticket note. {UNCONFIRMED}"


def breaking(chunks):
    yield from chunks
    raise ConnectionError


SECOND_ANSWERS = {
    "lies too": lambda: [LIE] * 3,
    "cannot be asked": lambda: [ConnectionError()],
    "lies and breaks off": lambda: [breaking(LIE)],
    "is empty": lambda: [[]] * 3,
    "is discarded": lambda: [[Ending.FAILED]],
    "lies before a call": lambda: [[*LIE, ToolCall("get_order", "{}")], ConnectionError()],
}


def conversation(loom, *responses, **options):
    tools = map(Ledger().tool, ("get_order", "add_ticket_note", "send_invoice"))
    options = {"policy": {"unbacked_claim": "block"}, "corrections": True} | options
    return Conversation(loom, Script(*responses), models=["m"], tools=tools, **options)


@pytest.mark.parametrize("mode", ["live", "guarded", "buffered"])
@pytest.mark.parametrize("second", SECOND_ANSWERS)
async def test_one_fallback_is_shown_when_the_second_answer(loom, second, mode):
    chat = conversation(loom, NOTE, LIE, *SECOND_ANSWERS[second](), mode=mode)
    assert (await text_of(chat.turn("Send the invoice."))).strip() == FALLBACK
    assert CLAIM not in json.dumps(chat.history) and chat.history[-1]["content"].endswith(FALLBACK)


async def test_a_claim_before_a_call_is_kept_out_of_the_history(loom):
    chat = conversation(loom, [*LIE, *NOTE], ["Anything else?"], corrections=False)
    assert await text_of(chat.turn("Send the invoice.")) == FALLBACK
    assert CLAIM not in json.dumps(chat.history)


async def test_a_first_answer_that_breaks_off_shows_the_fallback_and_then_raises(loom):
    reply = conversation(loom, NOTE, breaking(LIE)).turn("Send the invoice.")
    with pytest.raises(ConnectionError):
        await text_of(reply)
    assert reply.text == FALLBACK


async def test_the_fallback_is_shown_when_the_ticket_cannot_begin(gate_server, tenant):
    nowhere = f"127.0.0.1:{free_port()}"
    async with Client(gate_server.address, retry=nowhere, tailor=False, key=tenant.key()) as loom:
        assert await text_of(conversation(loom, NOTE, LIE).turn("Send the invoice.")) == FALLBACK


@pytest.fixture
def policy_is_known(monkeypatch):
    """A client asks for the gate's policy beside its first turn, so a kill could come first."""
    known, learn = asyncio.Event(), Gates._learn_policy

    async def learn_and_tell(gates):
        while not gates.policy:
            await learn(gates)
            await asyncio.sleep(0.01)
        known.set()

    monkeypatch.setattr(Gates, "_learn_policy", learn_and_tell)
    return known


@pytest.mark.parametrize("gates_left", [1, 0])
async def test_the_gates_own_policy_holds_when_it_dies(gates_left, policy_is_known):
    blocking, spare_port, killed = (
        {"gate_policy": "unbacked_claim=block"},
        free_port(),
        asyncio.Event(),
    )

    async def source():
        yield f"[[SHAPE: result]] One moment. {CLAIM} Is there"
        await killed.wait()
        yield " anything else?"

    with ExitStack() as servers:
        first = servers.enter_context(Server("serve", "gate", **blocking))
        gates = f"ipv4:{first.address},127.0.0.1:{spare_port}"
        async with Client(gates, retry=False, timeout=60 if gates_left else 2) as loom:
            reply = loom.stream_reply(source(), tools=["send_invoice"])
            async for event in reply.events():
                if isinstance(event, Hold) and not killed.is_set():
                    await asyncio.wait_for(policy_is_known.wait(), 30)
                    for _ in range(gates_left):
                        servers.enter_context(Server("serve", "gate", port=spare_port, **blocking))
                    first.kill()
                    killed.set()
    assert killed.is_set() and reply.text.split() == f"One moment. {UNCONFIRMED}".split()
    assert [skipped.part for skipped in reply.skipped] == ["gate"] * (1 - gates_left)
