"""Drives one turn's machine from wire messages, without keeping other turns waiting.

Text costs far more to check than tool results do. A long delta is fed in slices with a pause after
each, and a step that cannot be sliced moves to a thread when much text or evidence waits for it.
"""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from trueloom.gate.checks import Check
from trueloom.gate.server import events, metrics, wire
from trueloom.gate.server.memory import Memory
from trueloom.gate.server.reporter import Reporter
from trueloom.gate.server.reports import Draft
from trueloom.gate.server.tuning import Tuning
from trueloom.gate.stream.call_log import most_bytes
from trueloom.gate.stream.machine import Gate
from trueloom.gate.stream.modes import Mode
from trueloom.gate.stream.outlet import Flow
from trueloom.gate.stream.start import Limits
from trueloom.gate.stream.verdict import FinishReason, NoRetry, Report
from trueloom.gate.turn import Policy
from trueloom.gate.v1 import events_pb2, verdict_pb2
from trueloom.gate.v1.gate_pb2 import StreamReplyRequest
from trueloom.runtime.calls import Call
from trueloom.runtime.wire import WireEnum
from trueloom.type.v1 import ticket_pb2

T = TypeVar("T")

_NO_RETRY = WireEnum(NoRetry, ticket_pb2.RetryReason)
SLICE = 256
"""The most characters that are fed at once."""
# A move to a thread costs as much as several deltas, so an ordinary turn makes none.
_BULKY_TEXT = 8_192
_BULKY_EVIDENCE = 131_072
# Text is this much dearer to check in short sentences than whole.
_BY_SENTENCE = 8
# Memory for a reply is taken in steps of this size, so that a delta costs only a subtraction.
_REPLY_STEP = 8_192


@dataclass(frozen=True, slots=True)
class Setup:
    """What every turn of one gate shares."""

    mode: Mode
    preview: Mode
    policy: Mapping[str, Policy]
    fallback_wording: str
    checks: tuple[Check, ...]
    tuning: Tuning
    limits: Limits
    memory: Memory
    reporter: Reporter | None


class Driver:
    def __init__(
        self, message: events_pb2.Start, setup: Setup, call: Call, take: Callable[[int], None]
    ) -> None:
        """`take` is the turn's share of the process's memory."""
        self._unmarked = message.unmarked
        self._evidence_size = message.ByteSize()
        start = wire.read_start(
            message, setup.mode, setup.policy, setup.preview, setup.fallback_wording
        )
        self._draft = Draft(message, start, setup.limits)
        self.gate = Gate(
            start,
            setup.checks,
            setup.limits,
            rules=setup.tuning.rules.current(),
            detector=setup.tuning.detector.current(),
        )
        self._mode, self._model = start.mode, message.model
        self._reporter, self._limits = setup.reporter, setup.limits
        self._call, self._take = call, take
        self._calls_room = most_bytes(setup.limits)
        self._fed = self._fed_at_last_step = self._paid_for = 0

    def feed_slice(self, delta: str | bytes) -> str:
        self._fed += len(delta)
        if self._fed > self._paid_for < self._limits.reply_bytes:
            self._take(_REPLY_STEP)
            self._paid_for += _REPLY_STEP
        return self.gate.feed(delta)

    async def feed(self, delta: str | bytes) -> str:
        released = [self.feed_slice(delta[:SLICE])]
        for at in range(SLICE, len(delta), SLICE):
            await asyncio.sleep(0)
            released.append(self.feed_slice(delta[at : at + SLICE]))
        return "".join(released)

    async def apply(self, request: StreamReplyRequest) -> str:
        """Any event but text and `finish`."""
        size = request.ByteSize()
        kept = min(size, self._calls_room, self._most_kept_of(request))
        self._take(kept)
        self._calls_room -= kept
        self._evidence_size += size
        # Shadow mode never says that it holds, and may have a step's sentences to check.
        may_wait = self.gate.flow is not Flow.OPEN or self._mode is Mode.SHADOW
        waiting = (self._fed - self._fed_at_last_step) * _BY_SENTENCE if may_wait else 0
        released = await _run(waiting, size, lambda: events.apply(self.gate, request))
        if self.gate.flow is Flow.OPEN:
            self._fed_at_last_step = self._fed
        return released

    async def finish(self, message: events_pb2.Finish) -> Report:
        reason = wire.FINISH_REASONS.read(message.reason, "finish.reason") or FinishReason.STOP
        findings = wire.read_findings(message.findings, self.gate.reply)
        return await _run(
            self._fed, self._evidence_size, lambda: self.gate.finish(reason, findings)
        )

    async def decide(self, report: Report) -> tuple[str, verdict_pb2.Verdict]:
        """The last text to show, and the verdict."""
        assessment = wire.write_assessment(report.assessment, report.reply)
        wants_retry, decision = report.no_retry is None, None
        if self._reporter:
            request = await _run(
                0, self._evidence_size, lambda: self._draft.completed(self.gate, report, assessment)
            )
            decision = await self._reporter.report(request, self._call, wants_retry=wants_retry)
            if decision is None and wants_retry and not report.blocked:
                metrics.RETRY_UNAVAILABLE.inc()
        retry = decision if decision is not None and wants_retry else _own_decision(report)
        verdict = self.gate.decide(retry_granted=retry.reason == ticket_pb2.RETRY_REASON_SCHEDULED)
        metrics.count_verdict(verdict, self._mode, self._model, retry.reason)
        if not self._unmarked:
            metrics.count_sentinel(verdict, self._mode, self._model)
        metrics.trace_verdict(verdict, self._mode, self._model)

        message = wire.write_verdict(verdict, assessment)
        message.retry.CopyFrom(retry)
        message.recorded = (
            decision is not None and decision.reason != ticket_pb2.RETRY_REASON_ERASED
        )
        if self._mode is Mode.SHADOW:
            message.shadow_action = wire.ACTIONS.write(report.action)
        return verdict.text, message

    def _most_kept_of(self, request: StreamReplyRequest) -> int:
        call = request.tool_call
        return len(call.id) + len(call.name) + 2 * self._limits.tool_result_bytes


async def open_driver(
    message: events_pb2.Start, setup: Setup, call: Call, take: Callable[[int], None]
) -> Driver:
    take(size := message.ByteSize())
    return await _run(0, size, lambda: Driver(message, setup, call, take))


def _own_decision(report: Report) -> ticket_pb2.RetryDecision:
    reason = _NO_RETRY.write(report.no_retry) or ticket_pb2.RETRY_REASON_UNAVAILABLE
    return ticket_pb2.RetryDecision(reason=reason)


async def _run(text: int, evidence: int, work: Callable[[], T]) -> T:
    bulky = text > _BULKY_TEXT or evidence > _BULKY_EVIDENCE
    return await asyncio.to_thread(work) if bulky else work()
