"""What a caller gets wrong at first is refused by name, and never shown to the user."""

import pytest

from tests.client.turns import CALENDAR, Script, text_of
from tests.support.processes import free_port
from trueloom.client import Client, Conversation, ToolCall
from trueloom.formats.tools import FormatError

WHOLE_RESPONSES = [
    {"object": "chat.completion", "choices": [{"message": {"content": "Hi"}}]},
    {"object": "response", "output": []},
    {"type": "message", "content": [{"type": "text", "text": "Hi"}]},
]


@pytest.mark.parametrize("response", WHOLE_RESPONSES)
@pytest.mark.parametrize("given", [lambda response: response, lambda response: [response]])
async def test_a_response_that_was_not_streamed_is_refused(loom, response, given):
    reply = loom.stream_reply(given(response))
    with pytest.raises(FormatError, match="stream=True"):
        await text_of(reply)
    assert reply.text == ""


@pytest.mark.parametrize("source", [None, lambda: ["Hi"]])
async def test_what_is_no_stream_at_all_is_refused(loom, source):
    with pytest.raises(FormatError, match="stream=True"):
        await text_of(loom.stream_reply(source))


@pytest.mark.parametrize("tools", ["get_order", {"name": "get_order"}])
async def test_one_tool_is_not_taken_for_a_list_of_them(loom, tools):
    with pytest.raises(TypeError, match="`tools` must be a list"):
        loom.stream_reply(["Hi"], tools=tools)


async def test_a_conversation_needs_the_code_of_its_tools(loom):
    with pytest.raises(TypeError, match="Function"):
        Conversation(loom, Script(), models=["m"], tools=[CALENDAR])


async def test_the_arguments_of_a_call_are_json_text(loom):
    with pytest.raises(TypeError, match="must be text"):
        await text_of(loom.stream_reply([ToolCall("get_order", {"number": 1})]))


async def test_a_url_is_not_an_address():
    with pytest.raises(ValueError, match="HOST:PORT"):
        Client(f"http://127.0.0.1:{free_port()}")


def test_a_client_cannot_be_made_outside_an_event_loop():
    with pytest.raises(RuntimeError, match="SyncClient"):
        Client(f"127.0.0.1:{free_port()}")


async def test_a_gate_that_was_never_started_is_logged_once(caplog):
    async with Client(f"127.0.0.1:{free_port()}", timeout=0.2) as loom:
        for _ in range(2):
            assert await text_of(loom.stream_reply("Hi")) == "Hi"
    [warning] = [each for each in caplog.records if each.name == "trueloom.client"]
    assert "no Trueloom gate answers" in warning.message
