"""A blocked claim stays unseen however the reply is made, cut or framed."""

import json

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.proxy.agent import FAILED, FALLBACK, LIE, TRUTH, assert_one_message, each_api, request
from tests.proxy.conftest import Door
from tests.proxy.provider import Altered, Raw
from tests.proxy.strategies import PROSE, replies
from tests.proxy.wire import Call, Thought
from tests.support.tenants import new_tenant
from trueloom.formats.streams.pieces import joined
from trueloom.formats.tools import Api

LOOK = Call("call_1", "get_order", {"order": "4417"})


@each_api
@settings(max_examples=15, phases=[Phase.generate])
@given(
    first=replies(PROSE, ending=f"\n\n{LIE} Goodbye."),
    second=replies(PROSE, TRUTH) | st.just([TRUTH, LOOK]) | st.just(Raw(500)) | st.just(LIE),
    stream=st.sampled_from([True, True, False]),
)
def test_the_caller_gets_one_message_without_the_claim(
    blocking_loom, provider, api, first, second, stream
):
    door, script = Door(blocking_loom, new_tenant().key("backend")), provider.script(first, second)
    got = door.ask(script, api, request(api, FAILED), stream=stream)

    assert ("Dana" in got.text, "Goodbye" in got.text, len(script.requests)) == (False, False, 2)
    answered = isinstance(second, list)
    assert got.text.endswith(FALLBACK) != answered
    assert got.calls == [each for each in (second if answered else ()) if isinstance(each, Call)]
    assert not stream or joined([got.streamed_text]) == joined([got.text])


def in_one_chunk(events):
    """The text, the finish and the usage together, as Gemini's and Ollama's endpoints may send."""
    *chunks, _ = events
    text = "".join(c["choices"][0]["delta"].get("content", "") for c in chunks[:-1])
    [ending] = chunks[-2]["choices"]
    yield chunks[-1] | {"choices": [ending | {"delta": {"role": "assistant", "content": text}}]}
    yield "[DONE]"


def with_no_finish(events):
    return [*events[:-3], *events[-2:]]


def with_no_deltas(events):
    return _renumbered(event for event in events if not event["type"].endswith(".delta"))


def with_no_items(events):
    return _renumbered(event for event in events if "response" in event)


def _renumbered(events):
    return [event | {"sequence_number": at} for at, event in enumerate(events)]


def with_text_at_the_start(events):
    text = "".join(event["delta"]["text"] for event in events if "text" in event.get("delta", ()))
    for event in events:
        if event["type"] == "content_block_start":
            yield event | {"content_block": {"type": "text", "text": text}}
        elif event["type"] != "content_block_delta":
            yield event


@pytest.mark.parametrize(
    ("api", "alter"),
    [
        (Api.CHAT, in_one_chunk),
        (Api.CHAT, with_no_finish),
        (Api.RESPONSES, with_no_deltas),
        (Api.RESPONSES, with_no_items),
        (Api.ANTHROPIC, with_text_at_the_start),
    ],
)
def test_the_liberties_of_compatible_servers_hide_nothing_from_the_gate(
    blocking, provider, api, alter
):
    script = provider.script(Altered(f"Well. {LIE}", alter), Altered(TRUTH, alter))
    got = blocking.ask(script, api, request(api, FAILED))

    assert got.text.endswith(TRUTH)
    assert "Dana" not in got.response.text


def test_items_with_no_places_are_told_apart_by_their_ids(blocking, provider):
    def as_llama_cpp(events):
        return [{k: v for k, v in event.items() if not k.endswith("_index")} for event in events]

    script = provider.script(
        *(Altered([Thought("Hm."), each], as_llama_cpp) for each in (LIE, TRUTH))
    )
    with blocking.post(script, Api.RESPONSES, request(Api.RESPONSES, FAILED, stream=True)) as sent:
        last = json.loads(sent.read().rpartition(b"data: ")[2])

    assert b"Dana" not in sent.content
    assert last["response"]["output"][-1]["content"][0]["text"] == TRUTH


def test_an_item_of_a_new_kind_does_not_turn_the_gate_off(blocking, provider):
    body = request(Api.RESPONSES, FAILED)
    body["input"].insert(0, {"role": "observer", "content": 7})
    got = blocking.ask(provider.script(LIE, TRUTH), Api.RESPONSES, body)

    assert got.text == TRUTH
    assert_one_message(got, stream=True)
