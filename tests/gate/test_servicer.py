"""The gate over gRPC, with no retry service."""

import subprocess
import sys

import pytest
from prometheus_client import REGISTRY

from tests.gate.streaming import (
    BLOCKED,
    FINISH,
    SURRENDER,
    Request,
    deltas,
    hosted_gate,
    opened,
    rest_of,
    start,
    streamed,
)
from tests.support.calls import refused
from trueloom.gate import BUILT_IN_CHECKS
from trueloom.gate.v1 import events_pb2, gate_pb2, verdict_pb2
from trueloom.type.v1 import assessment_pb2 as pb
from trueloom.type.v1 import ticket_pb2


@pytest.fixture(scope="module")
async def stub():
    async with hosted_gate(head_timeout_seconds=600) as stub:
        yield stub


async def test_text_is_released_while_the_model_still_writes(stub):
    call = await opened(stub, start(), deltas("[[SHAPE: ", "chat]]\n", "Grü"))
    assert (await call.read()).release == verdict_pb2.Release(text="Grü", shown_bytes=4)
    await call.write(deltas("ße"))
    assert (await call.read()).release == verdict_pb2.Release(text="ße", shown_bytes=7)
    await call.write(FINISH)
    _, verdict = await rest_of(call)
    assert (verdict.action, verdict.reply, verdict.shown_bytes) == (pb.ACTION_DELIVER, "Grüße", 7)
    assert verdict.retry.reason == ticket_pb2.RETRY_REASON_NO_FAULT
    assert verdict.assessment.sentinel_followed


async def test_with_no_retry_service_a_held_reply_is_announced_then_delivered(stub):
    call = await opened(stub, start(), deltas(BLOCKED))
    assert (await call.read()).hold.shape == pb.SHAPE_BLOCKED
    await call.write(FINISH)
    shown, verdict = await rest_of(call)
    assert (shown, verdict.action, verdict.recorded) == (SURRENDER, pb.ACTION_DELIVER, False)
    assert verdict.retry.reason == ticket_pb2.RETRY_REASON_UNAVAILABLE
    assert not verdict.HasField("placeholder")


async def test_offsets_count_bytes_both_ways(stub):
    own = {"slug": "acme.rocket", "start": 0, "end": 4}
    finish = Request(finish={"findings": [own]})
    _, verdict = await streamed(stub, start(), deltas(f"🚀 Sorry. {SURRENDER}"), finish)
    spans = [verdict.reply.encode()[f.start : f.end].decode() for f in verdict.assessment.findings]
    assert spans == ["🚀", SURRENDER]


async def test_raw_deltas_may_split_sequences_and_surrogate_pairs(stub):
    parts = [b"\xc3", b"\xa9\xed\xa0\xbd", b"\xed\xba\x80"]
    shown, _ = await streamed(stub, start(), *(Request(raw_delta=part) for part in parts), FINISH)
    assert shown == "é🚀"


async def test_scaffolding_comes_back_beside_the_reply(stub):
    written = '<think>hm</think>Hi.[[UNDERSTANDING: {"a": 1}]]'
    shown, verdict = await streamed(stub, start(), deltas(written), FINISH)
    assert (shown, [block.content for block in verdict.scaffolding]) == ("Hi.", ["hm", '{"a": 1}'])


async def test_shadow_mode_says_what_live_mode_would_have_done(stub):
    shown, verdict = await streamed(stub, start(mode=pb.MODE_SHADOW), deltas(BLOCKED), FINISH)
    assert (shown, verdict.action) == (SURRENDER, pb.ACTION_DELIVER)
    assert verdict.shadow_action == pb.ACTION_SUPPRESS


async def test_a_replay_sends_only_what_was_not_shown(stub):
    shown, verdict = await streamed(stub, start(shown_bytes=4), deltas("[[chat]] Grüße"), FINISH)
    assert (shown, verdict.shown_bytes) == ("ße", 7)


async def test_a_stream_that_ends_without_finish_gets_no_verdict(stub):
    assert await streamed(stub, start(), deltas(BLOCKED)) == ("", None)
    assert await streamed(stub) == ("", None)


@pytest.mark.parametrize(
    ("requests", "reason", "field"),
    [
        ([deltas("early")], "OUT_OF_ORDER", "start"),
        ([start(), start()], "OUT_OF_ORDER", "start"),
        ([start(), Request(tool_result={"call_id": "x"})], "OUT_OF_ORDER", "tool_result.call_id"),
        ([start(), Request()], "INVALID_FIELD", "event"),
        ([start(), Request(tool_call={"id": "x"})], "INVALID_FIELD", "tool_call.name"),
        ([start(tools=[{"name": "t"}] * 513)], "LIMIT_EXCEEDED", "start.tools"),
        ([start(context={"turn_id": "t"})], "INVALID_FIELD", "context.conversation_id"),
        ([start(mode=99)], "INVALID_FIELD", "start.mode"),
        ([start(shown_bytes=-1)], "INVALID_FIELD", "start.shown_bytes"),
        ([start(policy={"typo": events_pb2.POLICY_OFF})], "INVALID_FIELD", "start.policy"),
        (
            [start(), Request(finish={"findings": [{"slug": "a whole sentence"}]})],
            "INVALID_FIELD",
            "finish.findings.slug",
        ),
    ],
)
async def test_a_protocol_error_ends_its_own_stream_and_no_other(stub, requests, reason, field):
    bystander = await opened(stub, start(), deltas("[[SHAPE: question]] Blue"))
    with refused(reason, field):
        await streamed(stub, *requests, FINISH)
    await bystander.write(deltas(" or green?"))
    await bystander.write(FINISH)
    assert (await rest_of(bystander))[0] == "Blue or green?"


async def test_a_reply_past_the_limit_is_shown_whole_and_reported_unchecked():
    async with hosted_gate(max_reply_bytes=50_000) as stub:
        text = "word " * 20_000
        shown, verdict = await streamed(stub, start(), deltas(f"[[blocked]] {text}"), FINISH)
    assert (shown, verdict.shown_bytes) == (text, len(text))
    assert pb.UNCHECKED_REASON_TOO_LONG in verdict.assessment.unchecked


async def test_the_head_timeout_releases_text_with_no_further_message():
    def timeouts():
        labels = {"cause": "head_timeout"}
        return REGISTRY.get_sample_value("trueloom_gate_fail_opens_total", labels)

    before = timeouts()
    async with hosted_gate(head_timeout_seconds=0.01) as stub:
        call = await opened(stub, start(), deltas("Hello"))
        assert (await call.read()).release.text == "Hello"
        await call.write(deltas(" there"))
        await call.write(FINISH)
        assert (await rest_of(call))[0] == " there"
    assert timeouts() == before + 1


async def test_a_silent_stream_is_ended_but_a_running_tool_gets_longer():
    async with hosted_gate(idle_timeout_seconds=0.5) as stub:
        working = await opened(stub, start(), Request(tool_call={"id": "1", "name": "build"}))
        with refused("STREAM_IDLE"):
            await rest_of(await opened(stub, start()))
        with refused("STREAM_IDLE"):
            await rest_of(await opened(stub))
        await working.write(FINISH)
        assert (await rest_of(working))[1].action == pb.ACTION_DELIVER


async def test_check_reply_agrees_with_the_stream(stub):
    call = {"id": "1", "name": "get_weather", "result": "sunny"}
    opening = start(mode=pb.MODE_BUFFERED)
    shown, verdict = await streamed(stub, opening, Request(tool_call=call), deltas(BLOCKED), FINISH)
    response = await stub.CheckReply(
        gate_pb2.CheckReplyRequest(start=opening.start, tool_calls=[call], reply=BLOCKED)
    )
    assert (response.text, response.verdict) == (shown, verdict)
    assert verdict.action == pb.ACTION_COACH
    assert verdict.assessment.findings[0].coaching in verdict.coaching


async def test_checks_are_listed_in_pages_under_the_configured_policy():
    listed, request = {}, gate_pb2.ListChecksRequest(page_size=2)
    settings = {"gate_checks": "tests.gate.replies:CHECKS", "gate_policy": "test.quit=off"}
    async with hosted_gate(**settings) as stub:
        while not listed or request.page_token:
            page = await stub.ListChecks(request)
            listed |= {check.slug: check.policy for check in page.checks}
            request.page_token = page.next_page_token
    assert set(listed) == {check.slug for check in BUILT_IN_CHECKS} | {"test.claim", "test.quit"}
    assert listed["test.quit"] == events_pb2.POLICY_OFF


async def test_a_turns_policy_outranks_the_settings():
    async with hosted_gate(gate_policy="capability_surrender=off", gate_mode="buffered") as stub:
        _, usual = await streamed(stub, start(), deltas(BLOCKED), FINISH)
        strict = start(policy={"capability_surrender": events_pb2.POLICY_RETRY})
        _, overridden = await streamed(stub, strict, deltas(BLOCKED), FINISH)
    assert (usual.action, overridden.action) == (pb.ACTION_DELIVER, pb.ACTION_COACH)


def test_a_gate_process_loads_no_database_driver_and_no_model():
    script = (
        "import sys, trueloom.cli.run, trueloom.cli.gate, trueloom.gate.server.service;"
        "print(sorted({'asyncpg', 'numpy', 'onnxruntime'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
