"""A call runs only if it is whole and its response ended normally."""

import asyncio
from dataclasses import dataclass

import pytest

from tests.client.provider import (
    FORMATS,
    Response,
    chat_chunks,
    events_of_blocks,
    events_of_items,
    message_item,
    provider,
    responses_events,
)
from tests.client.sdks import APIS, openai_at, talking
from tests.client.turns import Ledger, text_of
from tests.support.processes import Server
from trueloom.client import Client
from trueloom.formats.streams.pieces import ProviderError
from trueloom.formats.tools import FormatError
from trueloom.type.v1 import assessment_pb2

REFUND = Response(calls={"a": ("refund_order", {"order": 7})})
REFUNDED = Response("[[SHAPE: result]] I have refunded your order.")


def use(call_id):
    return {"type": "tool_use", "id": call_id, "name": "refund_order", "input": {"order": 7}}


def chat_ending_in(reason, arguments):
    function = {"name": "refund_order", "arguments": arguments}
    delta = {"tool_calls": [{"index": 0, "id": "a", "function": function}]}
    return [
        {"choices": [{"index": 0, "delta": delta}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
    ]


def incomplete(reason):
    *events, last = responses_events(REFUND)
    response = last["response"] | {"status": "incomplete", "incomplete_details": {"reason": reason}}
    return [*events, {"type": "response.incomplete", "response": response}]


async def refunds_of(loom, api, *responses):
    ran = Ledger()
    with talking(loom, api, *responses, tools=[ran.tool("refund_order")]) as (chat, requests):
        await text_of(reply := chat.turn("Refund order 7."))
    return len(ran), reply, requests


@pytest.mark.parametrize(
    ("api", "events"),
    [
        ("anthropic", list(events_of_blocks(use("a"), stop="schema_enforcement_failed"))),
        ("anthropic helper", list(events_of_blocks(use("a"), stop="a_reason_of_next_year"))),
        ("anthropic", list(events_of_blocks(use("a"), stop="refusal"))),
        ("chat", chat_ending_in("stop", "")),
        ("chat", chat_ending_in("stop", '{"order": ')),
        ("chat", chat_ending_in("error", '{"order": 7}')),
        ("responses", incomplete("content_filter")),
    ],
)
async def test_no_call_runs_from_a_response_that_must_be_discarded(loom, api, events):
    count, reply, _ = await refunds_of(loom, api, events)
    assert count == 0
    assert reply.verdicts[0].assessment.finish_reason != assessment_pb2.FINISH_REASON_STOP


async def test_a_whole_call_runs_when_a_chat_server_says_stop(loom):
    count, _, _ = await refunds_of(loom, "chat", chat_ending_in("stop", '{"order": 7}'), REFUNDED)
    assert count == 1


async def test_only_the_call_after_a_fallback_block_runs(loom):
    fallback = {"type": "fallback", "from": {"model": "m"}, "to": {"model": "n"}}
    events = events_of_blocks(use("a"), fallback, use("b"), stop="tool_use")
    count, _, requests = await refunds_of(loom, "anthropic beta", events, REFUNDED)
    assert count == 1
    assert requests[1]["messages"][1]["content"] == [fallback, use("b")]


@pytest.mark.parametrize(("api", "events"), list(zip(APIS, FORMATS.values(), strict=True)))
async def test_a_stream_that_is_cut_anywhere_is_an_error_and_runs_nothing(loom, api, events):
    whole, ran = list(events(Response(calls={"a": ("refund_order", {})}))), Ledger()
    finish_at = len(whole) - (1 if api == "responses" else 2)
    cuts = [whole[:length] for length in range(finish_at + 1)]
    with talking(loom, api, *cuts, tools=[ran.tool("refund_order")]) as (chat, _):
        for _ in cuts:
            with pytest.raises(ProviderError, match="ended before"):
                await text_of(chat.turn("Refund order 7."))
    assert not ran


async def test_a_second_stream_that_is_cut_at_its_first_chunk_is_an_error(loom):
    opening = {"id": "next", "choices": [{"index": 0, "delta": {"role": "assistant"}}]}
    with pytest.raises(ProviderError, match="ended before"):
        await text_of(loom.stream_reply([*chat_chunks(Response("One moment.")), opening]))


async def test_an_object_that_is_not_known_is_named(loom):
    @dataclass
    class RawResponsesStreamEvent:
        data: object
        type: str = "raw_response_event"

    with provider(Response("Hello.")) as server:
        stream = await openai_at(server.url).responses.create(model="m", input="Hi", stream=True)
        wrapped = [RawResponsesStreamEvent(event) async for event in stream]
    with pytest.raises(FormatError, match="RawResponsesStreamEvent of type 'raw_response_event'"):
        await text_of(loom.stream_reply(wrapped))


async def test_consecutive_messages_are_parted(loom):
    events = events_of_items(message_item("One moment."), message_item("It is sunny."))
    with talking(loom, "responses", events) as (chat, _):
        assert await text_of(chat.turn("Weather?")) == "One moment.\n\nIt is sunny."


async def test_reasoning_is_not_silence():
    async def thinking_for_long(stream):
        async for chunk in await stream:
            is_thought = chunk.choices and chunk.choices[0].delta.model_extra
            for _ in range(50 if is_thought else 1):
                await asyncio.sleep(0.05 if is_thought else 0)
                yield chunk

    gate = Server("serve", "gate", idle_timeout_seconds=1.5)
    with gate, provider(Response("Hello.")) as server:
        create = openai_at(server.url).chat.completions.create
        stream = create(model="m", messages=[], stream=True)
        async with Client(gate.address, retry=False, timeout=60) as loom:
            assert await text_of(loom.stream_reply(thinking_for_long(stream))) == "Hello."
        assert gate.metric("grpc_server_started_total", grpc_method="StreamReply") == 1
