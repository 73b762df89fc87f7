"""What the gate tells the retry service, and what it does when that misbehaves."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.gate.streaming import (
    BLOCKED,
    FINISH,
    SURRENDER,
    deltas,
    hosted_gate,
    opened,
    start,
    streamed,
)
from tests.support.calls import hosted
from tests.support.processes import free_port
from trueloom.retry.v1 import retry_pb2
from trueloom.runtime import tracing
from trueloom.runtime.errors import OutcomeUnknown
from trueloom.type.v1 import assessment_pb2 as pb
from trueloom.type.v1 import ticket_pb2


async def grant():
    pass


async def hang():
    await asyncio.Event().wait()


async def lose_the_database():
    raise OutcomeUnknown("the connection broke")


@asynccontextmanager
async def gate_with_retry(*script, report_timeout_seconds=60):
    """A gate, and the reports heard by a retry service that follows `script` and then grants."""
    reports, steps = asyncio.Queue(), iter(script)

    async def report_turn(request, call):
        reports.put_nowait(SimpleNamespace(request=request, call=call))
        await next(steps, grant)()
        return retry_pb2.ReportTurnResponse(decision={"reason": ticket_pb2.RETRY_REASON_SCHEDULED})

    descriptor = retry_pb2.DESCRIPTOR.services_by_name["RetryService"]
    servicer = SimpleNamespace(**{method.name: report_turn for method in descriptor.methods})
    async with (
        hosted(descriptor, servicer) as address,
        hosted_gate(retry_address=address, report_timeout_seconds=report_timeout_seconds) as stub,
    ):
        yield stub, reports


async def test_the_report_carries_the_turn():
    async with gate_with_retry() as (stub, reports):
        opening = start(model="m", task="t", metadata={"socket": "7"})
        _, verdict = await streamed(stub, opening, deltas(BLOCKED), FINISH)
    assert reports.get_nowait().request == retry_pb2.ReportTurnRequest(
        context=opening.start.context,
        attempt=1,
        model="m",
        task="t",
        mode=pb.MODE_LIVE,
        assessment=verdict.assessment,
        action=pb.ACTION_SUPPRESS,
        user_message="What is on today?",
        reply=SURRENDER,
        metadata={"socket": "7"},
        activity={"tools": [{"name": "calendar_list_events"}]},
        shown_bytes=0,
    )


async def test_a_grant_that_the_gate_did_not_ask_for_changes_nothing():
    async with gate_with_retry() as (stub, _):
        shown, verdict = await streamed(stub, start(), deltas("[[question]] Blue?"), FINISH)
    assert (shown, verdict.retry.reason) == ("Blue?", ticket_pb2.RETRY_REASON_NO_FAULT)


async def test_a_clean_held_reply_does_not_wait_for_the_report():
    async with gate_with_retry(hang) as (stub, _):
        call = await opened(stub, start(), deltas("[[question]] Blue?"), FINISH)
        assert (await call.read()).HasField("hold")
        assert (await call.read()).release.text == "Blue?"
        call.cancel()


@pytest.mark.parametrize(("fault", "timeout"), [(hang, 0.5), (lose_the_database, 60)])
async def test_without_an_answer_the_reply_is_delivered_and_reported_so(fault, timeout):
    async with gate_with_retry(fault, fault, report_timeout_seconds=timeout) as (stub, reports):
        shown, verdict = await streamed(stub, start(), deltas(BLOCKED), FINISH)
        assert (shown, verdict.action, verdict.recorded) == (SURRENDER, pb.ACTION_DELIVER, False)
        assert verdict.retry.reason == ticket_pb2.RETRY_REASON_UNAVAILABLE
        while not (await reports.get()).request.delivered:
            pass
        if fault is lose_the_database:
            assert (await reports.get()).request.delivered, "it is sent until it lands"


async def test_with_retry_stopped_the_held_reply_is_delivered():
    async with hosted_gate(retry_address=f"127.0.0.1:{free_port()}") as stub:
        shown, verdict = await streamed(stub, start(), deltas(BLOCKED), FINISH)
    assert (shown, verdict.retry.reason) == (SURRENDER, ticket_pb2.RETRY_REASON_UNAVAILABLE)


async def test_a_cancelled_stream_is_never_reported():
    async with gate_with_retry() as (stub, reports):
        call = await opened(stub, start(), deltas(BLOCKED))
        assert (await call.read()).HasField("hold")
        call.cancel()
        await streamed(stub, start(), deltas(BLOCKED))
    assert reports.empty()


async def test_a_cancel_during_the_report_voids_the_ticket_that_nobody_would_get():
    async with gate_with_retry(hang) as (stub, reports):
        call = await opened(stub, start(), deltas(BLOCKED), FINISH)
        assert not (await reports.get()).request.delivered
        call.cancel()
        assert (await reports.get()).request.delivered


async def test_the_trace_reaches_retry_and_holds_the_verdict_but_no_text(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(tracing, "_tracer", provider.get_tracer("test"))
    parent = (("traceparent", f"00-{'ab' * 16}-{'cd' * 8}-01"),)
    async with gate_with_retry() as (stub, _):
        await streamed(stub, start(), deltas(BLOCKED), FINISH, metadata=parent)

    spans = exporter.get_finished_spans()
    assert any(span.name.endswith("/ReportTurn") for span in spans)
    assert {span.context.trace_id for span in spans} == {int("ab" * 16, 16)}
    (event,) = [event for span in spans for event in span.events]
    assert event.name == "gen_ai.evaluation.result"
    assert event.attributes["gen_ai.evaluation.score.label"] == "fail"
    assert not any(word in span.to_json() for span in spans for word in ("calendar", "today"))
