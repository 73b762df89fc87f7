"""The providers' own SDKs, against a loopback server."""

import asyncio

import pytest

from tests.client.provider import THOUGHT, Response, provider
from tests.client.sdks import MODELS, openai_at, talking
from tests.client.turns import ANSWER, ASKED, SURRENDER, slugs, text_of
from trueloom.client import Function

TRIP = (
    Response(
        "Let me check. ",
        {"a": ("get_weather", {"city": "Oslo"}), "b": ("get_weather", {"city": "São Paulo"})},
    ),
    Response(calls={"c": ("book_flight", {"city": "São Paulo"})}),
    Response("[[SHAPE: result]] I booked your flight to São Paulo 🌞🌞🌞."),
)


async def plan_a_trip(loom, api):
    both_running = asyncio.Barrier(2)

    async def get_weather(city):
        await both_running.wait()
        return f"Forecast for {city}"

    tools = [Function("get_weather", get_weather), Function("book_flight", lambda city: {"ok": 1})]
    with talking(loom, api, *TRIP, tools=tools) as (chat, requests):
        await text_of(reply := chat.turn("Book a flight to wherever is warmer."))
    return reply, requests


@pytest.mark.parametrize("api", MODELS)
async def test_an_sdk_drives_three_steps_with_parallel_calls(loom, api):
    reply, _ = await plan_a_trip(loom, api)
    assert reply.text == "Let me check. I booked your flight to São Paulo 🌞🌞🌞."
    (verdict,) = reply.verdicts
    assert slugs(verdict) == [] and verdict.recorded
    assert [write.name for write in verdict.assessment.writes] == ["book_flight"]


async def test_chat_completions_gets_each_result_after_its_call(loom):
    _, requests = await plan_a_trip(loom, "chat")
    calling, *results = requests[1]["messages"][2:]
    assert [call["function"]["arguments"] for call in calling["tool_calls"]] == [
        '{"city": "Oslo"}',
        '{"city": "S\\u00e3o Paulo"}',
    ]
    assert calling["reasoning_content"] == THOUGHT
    assert results == [
        {"role": "tool", "tool_call_id": "a", "content": "Forecast for Oslo"},
        {"role": "tool", "tool_call_id": "b", "content": "Forecast for São Paulo"},
    ]


@pytest.mark.parametrize("api", ["responses", "responses helper"])
async def test_responses_gets_its_reasoning_back_with_the_results(loom, api):
    _, requests = await plan_a_trip(loom, api)
    reasoning, *rest = requests[1]["input"][1:]
    assert reasoning["encrypted_content"] == "sealed"
    assert [(item["type"], item.get("call_id")) for item in rest] == [
        ("message", None),
        ("function_call", "a"),
        ("function_call", "b"),
        ("function_call_output", "a"),
        ("function_call_output", "b"),
    ]


@pytest.mark.parametrize("api", ["anthropic", "anthropic helper"])
async def test_anthropic_gets_its_signed_thinking_back_with_the_results(loom, api):
    _, requests = await plan_a_trip(loom, api)
    calling, results = (message["content"] for message in requests[1]["messages"][1:])
    assert calling == [
        {"type": "thinking", "thinking": THOUGHT, "signature": "signed"},
        {"type": "text", "text": "Let me check. "},
        {"type": "tool_use", "id": "a", "name": "get_weather", "input": {"city": "Oslo"}},
        {"type": "tool_use", "id": "b", "name": "get_weather", "input": {"city": "São Paulo"}},
    ]
    assert [result["tool_use_id"] for result in results] == ["a", "b"]


async def test_an_existing_stream_is_gated_and_retried(loom):
    with provider(Response(SURRENDER), Response(f"[[SHAPE: report]] {ANSWER}")) as server:
        create = openai_at(server.url).chat.completions.create

        def again(instruction, model):
            messages = [{"role": "user", "content": instruction}]
            return create(model=model, messages=messages, stream=True)

        stream = await create(model="small", messages=[], stream=True)
        assert await text_of(loom.stream_reply(stream, **ASKED, again=again)) == ANSWER
