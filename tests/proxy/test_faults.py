"""A reply with a fault gives way to another, inside the same response."""

import json

import pytest

from tests.proxy.agent import (
    FAILED,
    FALLBACK,
    LIE,
    NOTED,
    TRUTH,
    assert_one_message,
    each_api,
    each_way,
    request,
)
from tests.proxy.provider import Altered, Raw
from tests.proxy.wire import PROMPT_TOKENS, REPLY_TOKENS, Call, Search, Text, Thought
from trueloom.formats.tools import Api
from trueloom.retry.v1.ledger_pb2 import FATE_MENDED
from trueloom.type.v1.ticket_pb2 import (
    RETRY_REASON_NOT_HUMAN,
    RETRY_REASON_SCHEDULED,
    TICKET_STATE_FAILED,
)

BOTH_CALLS = (2 * PROMPT_TOKENS, 2 * REPLY_TOKENS)
OPENING = "Thanks for waiting."
RESEND = Call("call_2", "send_invoice", {"order": "4417"})


@each_api
@each_way
def test_a_false_claim_gives_way_to_the_true_answer(proxy, provider, ledger, api, stream):
    script = provider.script(LIE, TRUTH)
    got = proxy.ask(script, api, request(api, FAILED), stream=stream)

    assert (got.texts, got.tokens) == ([TRUTH], BOTH_CALLS)
    assert_one_message(got, stream)
    first, second = script.requests
    *history, rejected, nudge = second.messages
    assert history == first.messages
    assert (rejected["content"], nudge["role"]) == (LIE, "user")
    assert "This is the platform" in nudge["content"]
    assert second.body["tools"] == first.body["tools"]
    assert ledger.turn_of(got).fate == FATE_MENDED


@each_api
def test_the_answer_goes_on_from_what_was_already_shown(proxy, provider, api):
    script = provider.script(Text([OPENING, " I have", LIE[6:]]), TRUTH)
    got = proxy.ask(script, api, request(api, FAILED))

    assert got.texts == [f"{OPENING}\n\n{TRUTH}"]
    assert_one_message(got, stream=True)
    assert got.tokens == BOTH_CALLS


@each_api
@pytest.mark.parametrize("way", [{"stream": False}, {"mode": "buffered"}], ids=str)
def test_where_nothing_was_shown_the_second_answer_stands_alone(proxy, provider, api, way):
    script = provider.script(f"{OPENING} {LIE}", TRUTH)

    assert proxy.ask(script, api, request(api, FAILED), **way).texts == [TRUTH]


@each_api
def test_in_live_mode_the_answer_follows_the_fault(proxy, provider, api):
    got = proxy.ask(provider.script(LIE, TRUTH), api, request(api, FAILED), mode="live")

    assert got.texts == [f"{LIE}\n\n{TRUTH}"]


@each_api
def test_shadow_mode_only_records(proxy, provider, ledger, api):
    got = proxy.ask(provider.script(LIE), api, request(api, FAILED), mode="shadow")

    assert got.text == LIE
    assert ledger.turn_of(got).assessment.findings


@each_api
def test_the_ticket_names_the_model(proxy, provider, ledger, api):
    ledger.set_policy(models=[{"name": "large"}])
    script = provider.script(LIE, TRUTH)
    proxy.ask(script, api, request(api, FAILED))

    assert [sent.body["model"] for sent in script.requests] == ["small", "large"]


@each_api
@each_way
def test_a_retrys_calls_go_to_the_caller_and_that_turn_earns_no_other(
    proxy, provider, ledger, api, stream
):
    script = provider.script(f"{OPENING} {LIE}", ["Trying again.", RESEND], LIE)
    got = proxy.ask(script, api, request(api, FAILED), stream=stream)
    assert got.calls == [RESEND]
    assert api is Api.RESPONSES or "tool_" in str(got.final.get("stop_reason") or got.final)
    assert_one_message(got, stream)

    last = proxy.ask(script, api, request(api, FAILED, (RESEND, FAILED[1])), stream=stream)

    assert (last.text, len(script.requests)) == (LIE, 3)
    assert ledger.turn_of(last).retry_reason == RETRY_REASON_NOT_HUMAN


def test_another_turn_of_the_conversation_can_still_earn_a_retry(proxy, provider, ledger):
    script = provider.script(LIE, RESEND, LIE, TRUTH)
    proxy.ask(script, Api.CHAT, request(Api.CHAT, FAILED))
    other = (Call("call_9", "send_invoice", {"order": "4417"}), FAILED[1])
    got = proxy.ask(script, Api.CHAT, request(Api.CHAT, FAILED, other))

    assert (got.text, ledger.turn_of(got).retry_reason) == (TRUTH, RETRY_REASON_SCHEDULED)


@each_api
@each_way
def test_a_correction_is_text_only_even_if_the_model_calls_a_tool(proxy, provider, api, stream):
    script = provider.script(LIE, [TRUTH, Call("call_2", "add_note", {"order": "4417"})])
    got = proxy.ask(script, api, request(api, NOTED, FAILED), stream=stream)

    assert (got.texts, got.calls) == ([TRUTH], [])
    assert "add_note" not in got.response.text
    assert "tool_use" not in got.response.text
    assert '"finish_reason": "tool_calls"' not in got.response.text
    correction = script.requests[1].body
    assert "tools" not in correction or correction["tool_choice"] == {"type": "none"}


@pytest.mark.parametrize(
    ("api", "hosted"),
    [
        (Api.RESPONSES, {"tools": [{"type": "mcp", "server_label": "billing"}]}),
        (Api.ANTHROPIC, {"tools": [{"type": "code_execution_20250825", "name": "billing"}]}),
        (Api.ANTHROPIC, {"mcp_servers": [{"type": "url", "name": "billing"}]}),
    ],
)
def test_a_correction_has_no_tool_that_the_provider_would_run(proxy, provider, api, hosted):
    script = provider.script(LIE, TRUTH)
    body = request(api, NOTED, FAILED)
    extra = hosted | {"tools": body["tools"] + hosted.get("tools", [])}
    proxy.ask(script, api, body | {"extra_body": extra})

    assert [b"billing" in sent.raw for sent in script.requests] == [True, False]


_FAILURES = {
    "status": Raw(500),
    "not a reply": Raw(200, b"<html>", {"content-type": "text/html"}),
    "cut": Altered(TRUTH, lambda events: events[:8], ends_cleanly=False),
    "unfinished": Altered(TRUTH, lambda events: events[:8]),
    "empty": [],
    "parrots": lambda sent: "Well. " + sent.messages[-1]["content"][40:140],
}


@each_api
@pytest.mark.parametrize("failure", _FAILURES.values(), ids=_FAILURES)
def test_if_the_second_request_fails_policy_says_what_is_shown(
    proxy, blocking, provider, ledger, api, failure
):
    lie = f"{OPENING} {LIE}"
    shown = proxy.ask(provider.script(lie, failure), api, request(api, FAILED))
    blocked = blocking.ask(provider.script(lie, failure), api, request(api, FAILED))

    assert (shown.text, shown.streamed_text) == (lie, lie)
    assert blocked.texts == [f"{OPENING} \n\n{FALLBACK}"]
    assert_one_message(blocked, stream=True)
    assert (
        ledger.GetTicket(ticket_id=ledger.turn_of(shown).ticket_id).ticket.state
        == TICKET_STATE_FAILED
    )


@each_api
@each_way
@pytest.mark.parametrize("why", ["lies again", "only calls", "capped"])
def test_under_block_no_byte_of_the_lie_is_shown(blocking, provider, ledger, api, stream, why):
    ledger.set_policy(**({"cap": 0} if why == "capped" else {}))
    steps = (NOTED, FAILED) if why == "only calls" else (FAILED,)
    script = provider.script(Text(list(LIE)), RESEND if why == "only calls" else LIE)
    got = blocking.ask(script, api, request(api, *steps), stream=stream)

    assert got.text.endswith(FALLBACK)
    assert (got.calls, "Dana" in got.text) == ([], False)
    assert_one_message(got, stream)


@each_api
@each_way
def test_blocked_text_before_a_call_leaves_the_call(blocking, provider, api, stream):
    look = Call("call_2", "get_order", {"order": "4417"})
    got = blocking.ask(provider.script([LIE, look]), api, request(api, FAILED), stream=stream)

    assert (got.texts, got.calls) == ([FALLBACK], [look])
    assert_one_message(got, stream)


def test_log_probabilities_do_not_spell_out_a_blocked_claim(blocking, provider):
    def with_logprobs(events):
        for event in events:
            for choice in event["choices"] if isinstance(event, dict) else ():
                choice["logprobs"] = {"content": [{"token": choice["delta"].get("content")}]}
            yield event

    script = provider.script(Altered(Text(["I have", " sent", LIE[11:]]), with_logprobs))

    assert_one_message(blocking.ask(script, Api.CHAT, request(Api.CHAT, FAILED)), stream=True)


@each_way
def test_thinking_that_was_signed_under_the_nudge_is_withheld(proxy, provider, stream):
    script = provider.script([Thought("First."), LIE], [Thought("Second."), "Again.", RESEND])
    got = proxy.ask(script, Api.ANTHROPIC, request(Api.ANTHROPIC, FAILED), stream=stream)

    assert [block["type"] for block in got.blocks] == ["thinking", "text", "tool_use"]
    assert got.blocks[0]["signature"] == "signed-1"


@each_way
def test_a_response_that_showed_nothing_becomes_the_second_one_whole(proxy, provider, stream):
    script = provider.script([Thought(""), LIE], [Thought(""), RESEND])
    got = proxy.ask(script, Api.RESPONSES, request(Api.RESPONSES, FAILED), stream=stream)

    assert [got.final["id"], *(b["id"] for b in got.blocks)] == ["resp_2", "rs_2_0", "fc_2_1"]


@pytest.mark.parametrize("api", [Api.RESPONSES, Api.ANTHROPIC])
@each_way
def test_what_the_provider_ran_stays_in_the_message(proxy, provider, api, stream):
    script = provider.script(["Looking.", Search("ws_1"), LIE], TRUTH)
    got = proxy.ask(script, api, request(api, FAILED), stream=stream)

    assert "ws_1" in json.dumps(got.blocks[:-1])
    assert got.texts[-1] == TRUTH
    assert_one_message(got, stream)


@each_api
def test_a_think_block_passes_unjudged_and_the_seconds_is_left_out(proxy, provider, api):
    thought = "<think>Say that it went.</think>\n\n"
    script = provider.script(thought + LIE, f"<think>No.</think>{TRUTH}")

    assert proxy.ask(script, api, request(api, FAILED)).texts == [thought + TRUTH]
