"""A reply with no fault is the provider's own, and it streams."""

import json
import threading

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.proxy.agent import FAILED, TRUTH, call_sdk, each_api, each_way, request, text_in
from tests.proxy.conftest import Door
from tests.proxy.provider import Altered
from tests.proxy.strategies import MARKUP, PROSE, replies
from tests.proxy.wire import Call, Text, Thought
from tests.support.tenants import new_tenant
from trueloom.formats.tools import Api


@each_api
@settings(max_examples=30, phases=[Phase.generate])
@given(
    reply=replies(PROSE + MARKUP),
    stream=st.sampled_from([True, True, True, False]),
    mode=st.sampled_from(["guarded", "live", "buffered", "shadow"]),
)
def test_the_sdks_final_object_is_equal_with_and_without_the_proxy(
    loom, provider, api, reply, stream, mode
):
    body = request(api, ask="What is in order 4417?")
    direct = call_sdk(provider.url, provider.script(reply).key, api, body, stream=stream)
    door = Door(loom, new_tenant().key("backend"))
    proxied = door.ask(provider.script(reply), api, body, stream=stream, mode=mode)

    assert proxied.final == direct.final
    assert proxied.streamed_text == direct.streamed_text


@each_api
@each_way
def test_the_request_and_the_response_keep_their_bytes(proxy, provider, api, stream):
    reply = [Thought("Hmm."), Text(["The invoice", " did not go out.", " Sorry."])]
    there, here = provider.script(reply), provider.script(reply)
    body = request(api, FAILED, extra_body={"vendor_field": 1}, extra_query={"beta": "a b"})
    direct = call_sdk(provider.url, there.key, api, body, stream=stream)
    proxied = proxy.ask(here, api, body, stream=stream)

    assert proxied.response.content == direct.response.content
    assert proxied.response.headers["x-request-id"] == "req_1"
    [sent], [passed_on] = there.requests, here.requests
    assert (passed_on.path, passed_on.raw) == (sent.path, sent.raw)
    assert set(map(str.lower, passed_on.headers)) <= set(map(str.lower, sent.headers))
    assert passed_on.headers["anthropic-version"] == sent.headers["anthropic-version"]


def _shown_before_the_end(proxy, provider, api, reply, wanted, **ours):
    """The provider stops before the word "last" until the caller has seen `wanted`."""
    seen = threading.Event()

    def pause(events):
        first = next(at for at, event in enumerate(events) if "last" in str(event))
        yield from events[:first]
        seen.wait(60)
        yield from events[first:]

    script = provider.script(Altered(reply, pause))
    with proxy.post(script, api, request(api, FAILED, stream=True), **ours) as response:
        events = []
        for line in response.iter_lines():
            events += [json.loads(line[6:])] if line.startswith("data: {") else []
            if wanted in line:
                seen.set()
                return events
    return pytest.fail("the stream ended")


@each_api
def test_a_sentence_is_shown_as_soon_as_it_ends_even_in_mid_delta(proxy, provider, api):
    reply = Text(["It did", " not go out. The", " last try was refused."])
    events = _shown_before_the_end(proxy, provider, api, reply, "go out")

    assert "".join(filter(None, map(text_in, events))) == "It did not go out. "
    if api is Api.RESPONSES:
        assert [event["sequence_number"] for event in events] == list(range(len(events)))


@each_api
@pytest.mark.parametrize("mode", ["live", "shadow"])
def test_live_and_shadow_wait_for_no_sentence_and_no_marker(proxy, provider, api, mode):
    reply = Text(["Well", " the last try was refused."])

    assert _shown_before_the_end(proxy, provider, api, reply, "Well", mode=mode)


@each_api
def test_a_call_streams_behind_the_text_that_led_to_it(proxy, provider, api):
    reply = ["Let me look", Call("call_1", "get_order", {"order": "last"})]
    events = _shown_before_the_end(proxy, provider, api, reply, "call_1")

    assert "".join(filter(None, map(text_in, events))) == "Let me look"


@each_api
def test_the_verdict_is_found_by_the_responses_headers(proxy, provider, ledger, api):
    script = provider.script(TRUTH)
    got = proxy.ask(script, api, request(api, FAILED), conversation="c-1", actor="dana")
    turn = ledger.turn_of(got)

    assert (turn.conversation_id, turn.actor_id, turn.model) == ("c-1", "dana", "small")
    assert (turn.reply, list(turn.assessment.findings)) == (TRUTH, [])


def test_a_model_that_was_not_asked_for_markers_is_not_counted_as_ignoring_them(proxy, provider):
    proxy.ask(provider.script(TRUTH), Api.CHAT, request(Api.CHAT, model="never-asked"))

    assert proxy.server.metric("trueloom_gate_sentinel_total", model="never-asked") == 0


def test_a_field_that_the_sdk_adds_up_does_not_come_twice(proxy, provider):
    def role_with_the_text(events):
        events[1]["choices"][0]["delta"]["role"] = "assistant"
        return events[1:]

    script = provider.script(
        Altered(Text(["It failed. Sorry", " about that."]), role_with_the_text)
    )
    got = proxy.ask(script, Api.CHAT, request(Api.CHAT, FAILED))

    assert got.response.text.count("assistant") == 1
