import asyncio
import subprocess
import sys
from contextlib import nullcontext

import grpc
import pytest

from tests.client.provider import Response, chat_chunks
from tests.client.turns import ANSWER, ASKED, GIVING_UP, SURRENDER, events_of, slugs, text_of
from tests.support.calls import refused
from trueloom.client import Client, SyncClient, ToolCall
from trueloom.client.gates import Gates
from trueloom.client.tape import Tape
from trueloom.gate.v1.events_pb2 import Finish, Start
from trueloom.gate.v1.gate_pb2 import CheckReplyRequest
from trueloom.gate.v1.verdict_pb2 import Hold, Verdict
from trueloom.type.v1 import assessment_pb2, ticket_pb2


async def test_text_is_shown_before_the_model_has_finished(loom):
    seen = asyncio.Event()

    async def stream():
        yield "[[SHAPE: chat]] Hello"
        await seen.wait()
        yield " there."

    reply = loom.stream_reply(stream(), user_message="Hi")
    async for _ in reply:
        seen.set()
    assert reply.text == "Hello there."
    assert reply.verdicts[0].recorded and not reply.skipped


@pytest.mark.parametrize(
    ("deltas", "shown"),
    [
        (["Done \ud83c", "\udf89 yay"], "Done 🎉 yay"),
        (["Done \ud83c", "", "\udf89"], "Done 🎉"),
        ([b"Done \xf0\x9f", b"\x8e\x89"], "Done 🎉"),
        (list(chat_chunks(Response("🎉🎉"))), "🎉🎉"),
        (["Half \ud83c"], "Half \ufffd"),
    ],
)
async def test_a_character_split_between_deltas_arrives_whole(loom, deltas, shown):
    assert await text_of(loom.stream_reply(iter(["[[SHAPE: chat]] ", *deltas]))) == shown


async def test_a_call_is_told_after_the_text_before_it(loom):
    call = ToolCall("calendar_list_events", "{}", "Standup at 9", id="1")
    source = ["Let me look.", call, f"[[SHAPE: report]] {ANSWER}"]
    events = await events_of(loom.stream_reply(source, **ASKED))
    assert events[:2] == ["Let me look.", call]
    assert slugs(events[-1]) == []


async def test_a_stream_that_ends_on_a_call_is_never_retried(loom):
    reply = loom.stream_reply([SURRENDER, ToolCall("calendar_list_events", id="1")], **ASKED)
    assert await text_of(reply) == GIVING_UP
    reason = reply.verdicts[0].assessment.finish_reason
    assert reason == assessment_pb2.FINISH_REASON_AWAITING_APPROVAL


async def test_held_text_is_shown_before_the_providers_error_is_raised(loom):
    async def stream():
        yield SURRENDER
        raise ConnectionError("reset")

    reply = loom.stream_reply(stream(), **ASKED)
    with pytest.raises(ConnectionError, match="reset"):
        await text_of(reply)
    assert reply.text == GIVING_UP
    assert reply.verdicts[0].retry.reason == ticket_pb2.RETRY_REASON_INTERRUPTED


async def test_leaving_early_closes_the_models_stream(loom):
    closed = asyncio.Event()

    async def stream():
        try:
            yield "[[SHAPE: chat]] Hello"
            await asyncio.Event().wait()
        finally:
            closed.set()

    async for _ in loom.stream_reply(stream()):
        break
    await closed.wait()


async def test_the_callers_own_findings_reach_the_verdict(loom):
    finish = Finish(findings=[assessment_pb2.Finding(slug="acme.pii")])
    events = await events_of(loom.stream_reply(["[[SHAPE: question]] Which day?", finish]))
    assert [type(event) for event in events] == [Hold, str, Verdict]
    assert slugs(events[-1]) == ["acme.pii"]


async def test_waiting_deltas_go_as_one_message():
    tape = Tape()
    await tape.record(["a", "b", "c"], None)
    messages = [message async for message in tape.play()]
    assert [list(message.deltas.text) for message in messages] == [["abc"], []]


async def test_a_wrong_key_raises_and_never_fails_open(gate_server):
    async with Client(gate_server.address, key="wrong", timeout=60) as client:
        for _ in range(50):
            with refused("KEY_REFUSED"):
                await text_of(client.stream_reply(iter(["word "] * 50)))


async def test_a_mistyped_slug_raises(loom):
    with refused("INVALID_FIELD", match="naration"):
        await text_of(loom.stream_reply(["Hi"], policy={"naration": "off"}))


async def test_a_reply_is_read_once(loom):
    await text_of(reply := loom.stream_reply("Hi"))
    with pytest.raises(RuntimeError, match="only once"):
        await text_of(reply)


def test_the_blocking_client_sends_the_key(gate_server, tenant):
    start = Start(context={"conversation_id": "c", "turn_id": "t"})
    with SyncClient(gate_server.address, key=tenant.key()) as loom:
        checked = loom.gate.CheckReply(CheckReplyRequest(start=start, reply="[[SHAPE: chat]] Hi"))
    assert checked.text == "Hi"


def test_the_client_loads_no_driver_model_or_sdk():
    code = "import sys, trueloom.client; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "trueloom.client" in loaded.split()
    assert not {"asyncpg", "onnxruntime", "numpy", "openai", "anthropic"} & set(loaded.split())


async def test_a_source_that_is_cancelled_from_outside_ends_the_reply(loom):
    async def stream():
        yield "[[SHAPE: question]] Which"
        raise asyncio.CancelledError

    reply = loom.stream_reply(stream())
    with pytest.raises(RuntimeError, match="cancelled"):
        await asyncio.wait_for(text_of(reply), 8)
    assert reply.text == "Which"


@pytest.mark.parametrize(
    ("key", "policy", "reason"),
    [("wrong", {}, "KEY_REFUSED"), (None, {"naration": "off"}, "INVALID_FIELD"), (None, {}, None)],
)
async def test_a_refusal_that_grpc_hides_behind_a_failed_write_still_raises(
    gate_server, tenant, monkeypatch, key, policy, reason
):
    async def hidden(*_):
        nothing = grpc.aio.Metadata()
        raise grpc.aio.AioRpcError(grpc.StatusCode.INTERNAL, nothing, nothing, "from Core")

    monkeypatch.setattr(Gates, "_play_once", hidden)
    key = key or tenant.key()
    async with Client(gate_server.address, retry=False, key=key, timeout=60) as client:
        with refused(reason) if reason else nullcontext():
            assert await text_of(client.stream_reply("Hi", policy=policy)) == "Hi"
