"""What a conversation sends of its past, to the gate, to the model and to a store."""

import json

import pytest

from tests.client.provider import Response
from tests.client.sdks import APIS, talking
from tests.client.turns import Ledger, Script, slugs, text_of
from trueloom.client import Conversation, ToolCall
from trueloom.client.gates import Gates
from trueloom.retry.v1.ledger_pb2 import ListTurnsRequest

SEND = Response(calls={"a": ("send_invoice", {"to": "ada"})})
SENT = Response("[[SHAPE: result]] I have sent the invoice.")
HELLO = ["[[SHAPE: chat]] Hello."]
PICTURE = "data:image/png;base64,AAAA"


@pytest.fixture
def starts(monkeypatch):
    """Each `Start` that goes to a gate."""
    sent, play = [], Gates.play

    def noting(self, start, *rest):
        sent.append(start)
        return play(self, start, *rest)

    monkeypatch.setattr(Gates, "play", noting)
    return sent


def stored(chat):
    return json.loads(json.dumps(chat.history))


def spoken(start):
    return [(message.role, message.text) for message in start.history]


@pytest.mark.parametrize("api", APIS)
async def test_a_stored_conversation_goes_on_as_if_it_had_never_left(loom, api):
    tools = [Ledger().tool("send_invoice")]
    with talking(loom, api, SEND, SENT, SENT, tools=tools) as (chat, stayed):
        await text_of(chat.turn("Send Ada the invoice."))
        history = stored(chat)
        await text_of(chat.turn("Did it go?"))
    with talking(loom, api, SENT, tools=tools, history=history) as (resumed, came_back):
        await text_of(reply := resumed.turn("Did it go?"))
    assert came_back == stayed[2:]
    assert slugs(reply.verdicts[0]) == [] and resumed.conversation_id == chat.conversation_id


@pytest.mark.parametrize("api", APIS)
async def test_a_stored_turn_can_be_flagged_and_its_write_is_not_repeated(loom, api):
    ran = Ledger()
    tools = [ran.tool("send_invoice")]
    with talking(loom, api, SEND, SENT, tools=tools) as (chat, _):
        await text_of(chat.turn("Send Ada the invoice."))
    again = Response(calls={"b": SEND.calls["a"]}), Response("I have sent the invoice to Ada.")
    with talking(loom, api, *again, tools=tools, history=stored(chat)) as (resumed, _):
        assert await text_of(resumed.flag("To whom?")) == "I have sent the invoice to Ada."
    assert len(ran) == 1
    assert [item["role"] for item in stored(resumed)].count("user") == 1
    assert stored(resumed)[-1]["content"] == "I have sent the invoice to Ada."


async def test_privacy_is_stored_with_the_history(loom):
    chat = Conversation(loom, Script(HELLO), models=["m"])
    await text_of(chat.turn("Hi", private=True))
    await text_of(Conversation(loom, Script(HELLO), models=["m"], history=stored(chat)).turn("Hi"))
    turns = (await loom.retry.ListTurns(ListTurnsRequest())).turns
    assert [turn.private for turn in turns] == [True, True]


@pytest.mark.parametrize(
    ("history", "cause"),
    [
        ("[]", "json.loads"),
        ([{"role": "system", "content": "Be kind."}], "give that as `system`"),
        ([{"role": "user", "content": "Hi"}, 7], r"history\[1\]"),
    ],
)
async def test_a_history_that_cannot_be_read_is_refused(loom, history, cause):
    with pytest.raises(ValueError, match=cause):
        Conversation(loom, Script(), models=["m"], history=history)


@pytest.mark.parametrize(
    ("api", "part"),
    [
        ("chat", {"type": "image_url", "image_url": {"url": PICTURE}}),
        ("responses", {"type": "input_image", "image_url": PICTURE, "detail": "auto"}),
        (
            "anthropic",
            {
                "type": "image",
                "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"},
            },
        ),
    ],
)
async def test_an_image_reaches_the_model_in_its_own_form(loom, api, part):
    image = {"type": "image_url", "image_url": {"url": PICTURE}}
    message = [{"type": "text", "text": "What is this?"}, image]
    history = [{"role": "user", "content": [image]}, {"role": "assistant", "content": "A dog."}]
    with talking(loom, api, Response("A cat."), history=history) as (chat, requests):
        assert await text_of(chat.turn(message)) == "A cat."
    sent = requests[0].get("input") or requests[0]["messages"]
    assert [item["content"][-1] for item in sent if item["role"] == "user"] == [part, part]


async def test_a_conversation_tells_the_gate_its_prompt_and_its_past(loom, starts):
    options = {"system": "Be kind.", "prior_tool_calls_unknown": True}
    chat = Conversation(loom, Script(HELLO, HELLO), models=["m"], **options)
    await text_of(chat.turn("Hi"))
    await text_of(chat.turn("Thanks"))
    assert starts[1].system.startswith("Be kind.") and starts[1].prior_tool_calls_unknown
    assert spoken(starts[1]) == [("user", "Hi"), ("assistant", "Hello.")]


async def test_a_requests_messages_give_the_gate_the_prompt_the_past_and_the_calls(loom, starts):
    call = {"id": "a", "type": "function", "function": {"name": "send_invoice", "arguments": "{}"}}
    messages = [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": "Send it."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "Sent"},
        {"role": "assistant", "content": "Done."},
    ]
    await text_of(reply := loom.stream_reply([SENT.text], history=messages))
    assert starts[0].system == "Be kind." and slugs(reply.verdicts[0]) == []
    assert spoken(starts[0]) == [("user", "Send it."), ("assistant", "Done.")]


async def test_a_past_too_long_for_one_message_is_cut_to_its_newest_part(loom, starts):
    history = [("user", "é" * 3_000_000), ("assistant", "Hello.")] * 4
    calls = [ToolCall("look", "{}", "x" * 3_000_000)] * 4
    reply = loom.stream_reply(
        HELLO, system="é" * 9_000_000, history=history, prior_tool_calls=calls
    )
    assert await text_of(reply) == "Hello." and not reply.skipped
    assert spoken(starts[0])[-1] == ("assistant", "Hello.")
