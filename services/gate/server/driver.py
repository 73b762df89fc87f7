"""Drives one turn's machine from wire messages, and takes its report to the retry service."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from trueloom.formats.activity import Activity
from trueloom.gate.checks import Check
from trueloom.gate.server import metrics, wire
from trueloom.gate.server.reporter import Reporter
from trueloom.gate.stream.machine import Gate
from trueloom.gate.stream.modes import Mode
from trueloom.gate.stream.start import Limits
from trueloom.gate.stream.verdict import FinishReason, NoRetry, Report
from trueloom.gate.turn import Policy
from trueloom.gate.v1 import events_pb2, verdict_pb2
from trueloom.retry.v1 import ledger_pb2
from trueloom.retry.v1.retry_pb2 import ReportTurnRequest
from trueloom.runtime.calls import Call
from trueloom.runtime.wire import (
    TOOL_OUTCOMES,
    WireEnum,
    activity_fields,
    read_context,
    read_tool_call,
)
from trueloom.type.v1 import ticket_pb2, tool_pb2

T = TypeVar("T")

_NO_RETRY = WireEnum(NoRetry, ticket_pb2.RetryReason)
BULKY = 32_768
"""Past this many characters, work moves to a thread so that other streams keep flowing."""


@dataclass(frozen=True, slots=True)
class Setup:
    """What every turn of one gate shares."""

    mode: Mode
    preview: Mode
    policy: Mapping[str, Policy]
    fallback_wording: str
    checks: tuple[Check, ...]
    limits: Limits
    reporter: Reporter | None


class Driver:
    def __init__(self, message: events_pb2.Start, setup: Setup, call: Call) -> None:
        # Refused now, and not by the retry service at the end.
        private = read_context(message.context).private
        start = wire.read_start(
            message, setup.mode, setup.policy, setup.preview, setup.fallback_wording
        )
        self.gate = Gate(start, setup.checks, setup.limits)
        self._mode = start.mode
        self._offer = Activity(tuple(start.tools), prior_calls=tuple(start.prior_tool_calls))
        self._sends_activity = not private
        self._reporter = setup.reporter
        self._call = call
        self._evidence_size = message.ByteSize()
        self._request = ReportTurnRequest(
            context=message.context,
            attempt=start.attempt,
            model=message.model,
            task=message.task,
            mode=wire.MODES.write(start.mode),
            user_message=message.user_message,
            metadata=message.metadata,
            can_correct=message.can_correct,
        )

    async def feed(self, delta: str | bytes) -> str:
        return await _run(len(delta), lambda: self.gate.feed(delta))

    async def tool_call(self, message: tool_pb2.ToolCall) -> str:
        call, size = read_tool_call(message), len(message.arguments) + len(message.result)
        self._evidence_size += size
        return await _run(size, lambda: self.gate.tool_call(call))

    async def tool_result(self, message: events_pb2.ToolResult) -> str:
        outcome = TOOL_OUTCOMES.read(message.outcome, "tool_result.outcome")
        call_id, result, cut = message.call_id, message.result, message.cut
        self._evidence_size += len(result)
        return await _run(
            len(result), lambda: self.gate.tool_result(call_id, result, outcome, cut=cut)
        )

    async def finish(self, message: events_pb2.Finish) -> Report:
        reason = wire.FINISH_REASONS.read(message.reason, "finish.reason") or FinishReason.STOP
        reply = self.gate.reply
        findings = wire.read_findings(message.findings, reply)
        size = self._evidence_size + len(reply)
        return await _run(size, lambda: self.gate.finish(reason, findings))

    async def decide(self, report: Report) -> tuple[str, verdict_pb2.Verdict]:
        """The last text to show, and the verdict."""
        assessment = wire.write_assessment(report.assessment, report.reply)
        wants_retry, decision = report.no_retry is None, None
        if self._reporter:
            self._request.assessment.CopyFrom(assessment)
            self._request.action = wire.ACTIONS.write(report.action)
            self._request.reply = report.reply
            self._request.shown_bytes = self.gate.shown_bytes
            if self._sends_activity:
                self._request.activity.CopyFrom(await _run(self._evidence_size, self._activity))
            self._request.blocked = report.blocked
            self._request.fault_shown = report.fault_shown
            self._request.fallback = report.fallback
            decision = await self._reporter.report(
                self._request, self._call, wants_retry=wants_retry
            )
            if decision is None and wants_retry:
                metrics.RETRY_UNAVAILABLE.inc()
        retry = decision if decision is not None and wants_retry else _own_decision(report)
        verdict = self.gate.decide(retry_granted=retry.reason == ticket_pb2.RETRY_REASON_SCHEDULED)
        metrics.count_verdict(verdict, self._mode, self._request.model)
        metrics.trace_verdict(verdict, self._mode, self._request.model)

        message = wire.write_verdict(verdict, assessment)
        message.retry.CopyFrom(retry)
        message.recorded = (
            decision is not None and decision.reason != ticket_pb2.RETRY_REASON_ERASED
        )
        if self._mode is Mode.SHADOW:
            message.shadow_action = wire.ACTIONS.write(report.action)
        return verdict.text, message

    def _activity(self) -> ledger_pb2.Activity:
        kept = replace(self._offer, calls=self.gate.calls).to_keep()
        return ledger_pb2.Activity(**activity_fields(kept))


def _own_decision(report: Report) -> ticket_pb2.RetryDecision:
    reason = _NO_RETRY.write(report.no_retry) or ticket_pb2.RETRY_REASON_UNAVAILABLE
    return ticket_pb2.RetryDecision(reason=reason)


async def _run(size: int, work: Callable[[], T]) -> T:
    return await asyncio.to_thread(work) if size > BULKY else work()
