"""A real gate and a real retry service, each in its own process."""

import pytest

from tests.gate.streaming import BLOCKED, FINISH, SURRENDER, deltas, start, streamed, stub_at
from tests.support.databases import frozen
from tests.support.processes import Server, wait_until
from trueloom.type.v1 import assessment_pb2 as pb
from trueloom.type.v1 import ticket_pb2


@pytest.fixture
async def turn(gate_server, tenant):
    async with stub_at(gate_server.address) as stub:

        async def run(reply=BLOCKED, **fields):
            opening = start(**fields)
            return await streamed(stub, opening, deltas(reply), FINISH, metadata=tenant.backend)

        yield run


async def test_a_held_fault_is_suppressed_with_a_ticket_and_a_placeholder(turn):
    shown, verdict = await turn(metadata={"socket": "7"})
    assert (shown, verdict.action, verdict.reply) == ("", pb.ACTION_SUPPRESS, SURRENDER)
    assert verdict.recorded
    assert verdict.placeholder.text
    assert verdict.retry.ticket.lease_token
    assert verdict.retry.ticket.metadata == {"socket": "7"}


async def test_at_the_cap_the_held_reply_is_delivered(turn):
    results = [await turn(conversation="one") for _ in range(3)]
    assert [shown for shown, _ in results] == ["", "", SURRENDER]
    assert results[2][1].retry.reason == ticket_pb2.RETRY_REASON_CAPPED


async def test_buffered_mode_coaches_twice_then_delivers_and_retries(turn):
    context = {"conversation_id": "c", "turn_id": "t"}
    results = [await turn(context=context, mode=pb.MODE_BUFFERED, attempt=n) for n in (1, 2, 3)]
    assert [(shown, v.action, v.retry.reason) for shown, v in results] == [
        ("", pb.ACTION_COACH, ticket_pb2.RETRY_REASON_COACHING),
        ("", pb.ACTION_COACH, ticket_pb2.RETRY_REASON_COACHING),
        (SURRENDER, pb.ACTION_DELIVER, ticket_pb2.RETRY_REASON_SCHEDULED),
    ]


async def test_nul_passes_through_and_the_turn_is_still_recorded(turn):
    shown, verdict = await turn(f"[[chat]] a\0b. {SURRENDER}\0", user_message="My calendar?\0")
    assert (shown, verdict.recorded) == (f"a\0b. {SURRENDER}\0", True)


async def test_the_largest_turn_that_the_gate_takes_is_recorded(turn):
    _, verdict = await turn("word " * 220_000, user_message="why " * 300_000, model="m" * 256)
    assert verdict.recorded


async def test_verdicts_are_counted_under_bounded_labels(turn, gate_server):
    def counts():
        return [
            gate_server.metric("trueloom_gate_verdicts_total", action="suppress"),
            gate_server.metric("trueloom_gate_findings_total", model="other"),
            gate_server.metric("trueloom_gate_sentinel_total", model="other", followed="true"),
            gate_server.metric("trueloom_gate_hold_seconds_count", until="verdict"),
        ]

    before = counts()
    await turn(model="a sentence that is no name")
    assert counts() == [count + 1 for count in before]
    assert "sentence" not in gate_server.scrape()


async def test_every_message_of_a_stream_is_counted(keys_file, tenant):
    requests = (start(), deltas("[[chat]] a"), *[deltas("a")] * 40, FINISH)
    with Server("serve", "gate", keys_file=keys_file) as gate:
        async with stub_at(gate.address) as stub:
            await streamed(stub, *requests, metadata=tenant.backend)
        wait_until(lambda: gate.metric("grpc_server_msg_sent_total") == 42, "the last count")
        assert gate.metric("grpc_server_msg_received_total") == len(requests)


async def test_with_retry_frozen_the_held_reply_is_delivered(retry_server, keys_file, tenant):
    settings = {"retry_address": retry_server.address, "report_timeout_seconds": 0.3}
    with Server("serve", "gate", keys_file=keys_file, **settings) as gate:
        async with stub_at(gate.address) as stub:
            with frozen(retry_server.process.pid):
                requests = (start(), deltas(BLOCKED), FINISH)
                shown, verdict = await streamed(stub, *requests, metadata=tenant.backend)
        assert (shown, verdict.retry.reason) == (SURRENDER, ticket_pb2.RETRY_REASON_UNAVAILABLE)
        assert gate.metric("trueloom_gate_report_failures_total") == 1
        wait_until(lambda: gate.logs("report failed"), "the failure to be logged")
        assert "calendar" not in gate.output


async def test_faults_that_were_shown_and_fallbacks_are_counted_by_reason(turn, gate_server):
    def counts():
        return [
            gate_server.metric("trueloom_gate_faults_shown_total", reason="streamed"),
            gate_server.metric("trueloom_gate_faults_shown_total", reason="capped"),
            gate_server.metric("trueloom_gate_faults_shown_total"),
            gate_server.metric("trueloom_gate_fallbacks_total", reason="capped"),
            gate_server.metric("trueloom_gate_fallbacks_total"),
        ]

    before = counts()
    await turn(conversation="one")
    await turn(f"[[chat]] {SURRENDER}", conversation="one")
    await turn(conversation="one")
    await turn(conversation="one", policy={"capability_surrender": "POLICY_BLOCK"})
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [1, 1, 2, 1, 1]
