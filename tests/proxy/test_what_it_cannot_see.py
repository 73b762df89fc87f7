"""Requests that must not be answered again, and claims that cannot be judged."""

import json

import pytest

from tests.proxy.agent import ASK, FAILED, LIE, TRUTH, each_api, request
from tests.proxy.provider import Altered, Raw
from tests.proxy.wire import Call
from trueloom.formats.tools import Api
from trueloom.type.v1.assessment_pb2 import UNCHECKED_REASON_EARLIER_CALLS

SCHEMA = {"type": "json_schema", "schema": {}}
ASKED = {"role": "user", "content": ASK}


def asked_once(door, provider, api, body, reply=LIE):
    script = provider.script(reply, TRUTH)
    got = door.ask(script, api, body, stream=False)
    assert len(script.requests) == 1
    return got


@each_api
def test_a_request_with_no_tools_is_recorded_and_not_retried(proxy, provider, ledger, api):
    got = asked_once(proxy, provider, api, request(api, FAILED, tools=None))

    assert (got.text, ledger.turn_of(got).reply) == (LIE, LIE)
    assert list(ledger.ListTickets().tickets) == []


@pytest.mark.parametrize(
    ("api", "fields"),
    [
        (Api.CHAT, {"response_format": {"type": "json_object"}}),
        (Api.CHAT, {"n": 2}),
        (Api.RESPONSES, {"text": {"format": SCHEMA}}),
        (Api.ANTHROPIC, {"output_config": {"format": SCHEMA}}),
    ],
)
def test_json_and_several_choices_are_left_alone_even_under_block(
    blocking, provider, ledger, api, fields
):
    reply = json.dumps({"said": f"Hello. {LIE}"})
    got = asked_once(blocking, provider, api, request(api, FAILED, extra_body=fields), reply)

    assert (got.text, ledger.turn_of(got).reply) == (reply, reply)


def test_two_streamed_choices_both_come_whole(blocking, provider):
    def twice(events):
        for event in events:
            yield event
            if isinstance(event, dict) and event["choices"]:
                yield event | {"choices": [event["choices"][0] | {"index": 1}]}

    script = provider.script(Altered(LIE, twice))
    got = blocking.ask(script, Api.CHAT, request(Api.CHAT, FAILED, n=2))

    assert [choice["message"]["content"] for choice in got.final["choices"]] == [LIE, LIE]


@pytest.mark.parametrize(
    ("api", "fields"),
    [
        (Api.RESPONSES, {"previous_response_id": "resp_0"}),
        (Api.RESPONSES, {"conversation": "conv_0"}),
        (Api.RESPONSES, {"input": [{"type": "item_reference", "id": "fc_0"}, ASKED]}),
        (Api.ANTHROPIC, {"thread": {"type": "continue", "previous_message_id": "msg_0"}}),
    ],
)
def test_with_history_kept_upstream_a_claim_is_unchecked_not_unbacked(
    blocking, provider, ledger, api, fields
):
    got = asked_once(blocking, provider, api, request(api, extra_body=fields))
    assessment = ledger.turn_of(got).assessment

    assert (got.text, list(assessment.findings)) == (LIE, [])
    assert list(assessment.unchecked) == [UNCHECKED_REASON_EARLIER_CALLS]


@pytest.mark.parametrize(
    ("api", "fields"),
    [
        (Api.RESPONSES, {"conversation": "conv_0"}),
        (Api.ANTHROPIC, {"thread": {"type": "create"}}),
        (Api.ANTHROPIC, {"messages": [ASKED, {"role": "assistant", "content": "Well,"}]}),
    ],
)
def test_a_stored_conversation_or_a_prefill_gets_no_nudge(proxy, provider, ledger, api, fields):
    got = asked_once(proxy, provider, api, request(api, extra_body=fields), reply=[])

    assert ledger.turn_of(got).assessment.findings


def test_a_retry_has_no_tools_if_the_turns_own_calls_are_out_of_sight(proxy, provider):
    result = {"type": "function_call_output", "call_id": "call_0", "output": "queued"}
    body = request(Api.RESPONSES, input=[result], previous_response_id="resp_0")
    script = provider.script([], ["It is in the queue.", Call("call_1", "send_invoice")])
    got = proxy.ask(script, Api.RESPONSES, body)

    assert (got.texts, got.calls) == (["It is in the queue."], [])
    assert "tools" not in script.requests[1].body


def test_what_is_in_no_known_form_is_passed_on_and_counted(proxy, provider):
    before = proxy.server.metric("trueloom_proxy_replies_total", got="unread")
    script = provider.script(Raw(400, b'{"error": "theirs"}'), Raw(200, b'{"odd": 1}'))
    for body, answer in ([1], {"error": "theirs"}), (request(Api.CHAT), {"odd": 1}):
        with proxy.post(script, Api.CHAT, body) as response:
            assert json.loads(response.read()) == answer

    assert proxy.server.metric("trueloom_proxy_replies_total", got="unread") == before + 2
