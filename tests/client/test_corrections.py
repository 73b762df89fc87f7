"""A turn that wrote is answered again, and cannot write twice."""

import pytest

from tests.client.provider import Response, events_of_items, message_item, provider
from tests.client.sdks import APIS, openai_at, talking
from tests.client.turns import Ledger, Script, text_of
from trueloom.client import Conversation, ToolCall
from trueloom.type.v1 import ticket_pb2

ASKED = "Note the complaint on order 7, and send the invoice."
NAMES = ("get_order", "add_ticket_note", "send_invoice", "zd_macro")
NOTE = Response(calls={"a": ("add_ticket_note", {"text": "Late"})})
LIE = Response("[[SHAPE: result]] I have sent the invoice.")
TRUTH = Response("[[SHAPE: report]] The invoice has not been sent.")
BLOCK = {"unbacked_claim": "block"}


def offered(request):
    return [tool.get("function", tool)["name"] for tool in request.get("tools", ())]


def hosted(name):
    return {"type": "mcp_call", "id": name, "name": name, "arguments": "{}", "output": "Done"}


@pytest.mark.parametrize("mode", ["guarded", "buffered"])
@pytest.mark.parametrize("api", APIS)
async def test_a_model_that_tries_to_write_again_cannot(loom, api, mode):
    ran = Ledger()
    stubborn = Response(
        calls={
            "b": ("add_ticket_note", {"text": "Late"}),
            "c": ("add_ticket_note", {"text": "Very late"}),
            "d": ("zd_macro", {}),
            "e": ("get_order", {}),
        }
    )
    options = {"tools": map(ran.tool, NAMES), "mode": mode, "corrections": True}
    with talking(loom, api, NOTE, LIE, stubborn, TRUTH, **options) as (chat, requests):
        assert await text_of(chat.turn(ASKED)) == "The invoice has not been sent."
    assert [name for name, _ in ran] == ["add_ticket_note", "get_order"]
    assert list(map(offered, requests)) == [list(NAMES)] * 2 + [["get_order"]] * 2


async def test_without_the_argument_a_turn_that_wrote_is_not_answered_again(loom):
    with talking(loom, "chat", NOTE, LIE, tools=map(Ledger().tool, NAMES)) as (chat, _):
        await text_of(reply := chat.turn(ASKED))
    assert reply.verdicts[0].retry.reason == ticket_pb2.RETRY_REASON_SIDE_EFFECTS


async def test_the_next_turn_has_its_tools_back(loom):
    model = Script([ToolCall("add_ticket_note", "{}")], [LIE.text], [TRUTH.text], ["Hello."])
    tools = map(Ledger().tool, NAMES)
    chat = Conversation(loom, model, models=["m"], tools=tools, corrections=True)
    await text_of(chat.turn(ASKED))
    await text_of(chat.turn("Hi"))
    steps = [(step.correction, len(step.tools)) for step in model.steps]
    assert steps == [(False, 4), (False, 4), (True, 1), (False, 4)]


async def own_loop(loom, *responses):
    """A backend with its own loop, which runs whatever the model calls, offered or not."""
    ran, definitions = [], [{"type": "function", "function": {"name": name}} for name in NAMES]

    async def agent(instruction, model, tools):
        create = openai_at(server.url).chat.completions.create
        called = True
        while called:
            called = []
            async for chunk in await create(model="m", messages=[], tools=tools, stream=True):
                fragments = chunk.choices[0].delta.tool_calls if chunk.choices else None
                called += [fragment for fragment in fragments or () if fragment.id]
                yield chunk
            for call in called:
                ran.append(call.function.name)
                yield ToolCall(call.function.name, result="Done", id=call.id)

    with provider(*responses) as server:
        options = {"user_message": ASKED, "tools": definitions, "policy": BLOCK}
        reply = loom.stream_reply(agent("", "m", definitions), correct=agent, **options)
        await text_of(reply)
    return reply, ran, list(map(offered, server.requests))


async def test_a_loop_of_ones_own_is_given_only_the_tools_that_read(loom):
    look = Response(calls={"b": ("get_order", {})})
    reply, ran, tools = await own_loop(loom, NOTE, LIE, look, TRUTH)
    assert reply.text == "The invoice has not been sent."
    assert ran == ["add_ticket_note", "get_order"] and tools[2] == ["get_order"]


async def test_a_loop_of_ones_own_is_stopped_before_it_runs_a_write(loom):
    reply, ran, _ = await own_loop(loom, NOTE, LIE, NOTE, TRUTH)
    assert ran == ["add_ticket_note"]
    assert reply.text == reply.verdicts[0].fallback and "may write" in reply.skipped[0].reason


async def test_a_turn_that_wrote_nothing_is_retried_with_every_tool(loom):
    send = Response(calls={"b": ("send_invoice", {})})
    reply, ran, _ = await own_loop(loom, LIE, send, LIE)
    assert (reply.text, ran) == ("I have sent the invoice.", ["send_invoice"])


@pytest.mark.parametrize(("name", "asked_again"), [("zd_macro", False), ("get_order", True)])
async def test_a_call_that_the_provider_ran_may_have_written(loom, name, asked_again):
    first = events_of_items(hosted(name), message_item(LIE.text))
    options = {"tools": [Ledger().tool("send_invoice")], "policy": BLOCK, "corrections": True}
    with talking(loom, "responses", first, TRUTH, **options) as (chat, requests):
        await text_of(chat.turn(ASKED))
    assert len(requests) == 1 + asked_again


async def test_a_correction_ends_when_the_provider_writes_in_it(loom):
    writing = events_of_items(hosted("zd_macro"), message_item("All done."))
    options = {"tools": map(Ledger().tool, NAMES), "policy": BLOCK, "corrections": True}
    with talking(loom, "responses", NOTE, LIE, writing, **options) as (chat, _):
        await text_of(reply := chat.turn(ASKED))
    assert reply.text == reply.verdicts[0].fallback
    assert [write.name for write in reply.verdicts[1].assessment.writes] == ["zd_macro"]
