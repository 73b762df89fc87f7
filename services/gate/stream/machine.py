"""The gate as a pure machine: events in, text out. It does no I/O and reads no clock.

    deltas ─► Joiner ─► Scanner ─► Transcript ─► Outlet ─► text to show
              whole     markers    the cleaned   sentinel,
              characters off       reply         guard

Invariants:
- The same events, however the deltas are cut, give the same text and verdict.
- The text returned, joined, is a prefix of the verdict's reply; unless a retry is granted or the
  model is coached, it is all of it.
- That reply is the model's own, cleaned, unless a finding blocks. Then it is what had been shown
  and a fallback, so a caller that shows the rest of it after a failed retry shows no blocked text.
- The cleaned reply and its assessment do not depend on `time_out`, which moves only the moment of
  release. So a replay on another gate can skip the bytes already shown.
"""

from collections.abc import Iterable, Sequence

from trueloom.formats.tools import ToolCall, ToolOutcome
from trueloom.gate.checks import BUILT_IN_CHECKS, Check
from trueloom.gate.stream.assessor import Assessor
from trueloom.gate.stream.characters import Joiner, byte_length, first_bytes
from trueloom.gate.stream.coaching import coaching_for
from trueloom.gate.stream.fallback import Fallback
from trueloom.gate.stream.modes import Mode, rule_for
from trueloom.gate.stream.outlet import Flow, Outlet
from trueloom.gate.stream.scanner import Scanner
from trueloom.gate.stream.start import Limits, Start
from trueloom.gate.stream.transcript import Transcript
from trueloom.gate.stream.verdict import (
    Action,
    Assessment,
    FinishReason,
    NoRetry,
    Report,
    Verdict,
)
from trueloom.gate.turn import Finding, Shape
from trueloom.runtime.errors import OutOfOrder

DEFAULT_LIMITS = Limits()
_LONGEST_CHARACTER = 4
_GAP = "\n\n"


class Gate:
    """Gates one reply. Give it each event in order, and show the text that comes back."""

    def __init__(
        self,
        start: Start,
        checks: Sequence[Check] = BUILT_IN_CHECKS,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        self._assessor = Assessor(start, checks, limits)
        self._shadow = Mode(start.mode) is Mode.SHADOW
        mode = start.preview if self._shadow else start.mode
        self._rule = rule_for(Mode(mode), may_block=self._assessor.may_block)
        self._attempt = max(start.attempt, 1)
        self._earlier_writes = tuple(start.earlier_writes)
        self._fallback = Fallback(start.fallback_wording, start.tools)
        self._joiner = Joiner()
        self._scanner = Scanner()
        self._transcript = Transcript()
        self._outlet = Outlet(self._rule, self._assessor.findings_in, shadow=self._shadow)
        self._room = limits.reply_bytes
        self._too_long = False
        self._shut = False  # It is too long, and what was read of it is blocked.
        self._released_bytes = 0
        self._replayed_bytes = start.shown_bytes
        self._report: Report | None = None
        self._plain = False  # A plain delta can skip the joiner and the scanner's pieces,
        self._direct = False  # and the outlet too.

    @property
    def shown_bytes(self) -> int:
        return max(self._released_bytes, self._replayed_bytes)

    @property
    def flow(self) -> Flow:
        if self._too_long:
            return Flow.HELD if self._shut else Flow.OPEN
        return Flow.OPEN if self._direct else self._outlet.flow

    @property
    def reply(self) -> str:
        """The cleaned reply so far, shown or not."""
        return self._transcript.text.getvalue()

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        """The turn's calls so far, each with its result."""
        return self._assessor.log.calls

    @property
    def shape(self) -> Shape | None:
        return self._outlet.last_sentinel.shape

    def feed(self, delta: str | bytes) -> str:
        """More of the model's text. A character may be split between deltas."""
        if (
            self._plain
            and isinstance(delta, str)
            and 0 < len(delta) * _LONGEST_CHARACTER <= self._room
            and self._scanner.skim(delta)
        ):
            size = len(delta) if delta.isascii() else len(delta.encode())
            self._room -= size
            self._transcript.text.write(delta)
            if self._direct:
                self._released_bytes += size
                return delta
            released = self._outlet.text(delta)
            return self._show(released) if released else ""
        self._require_unfinished()
        return self._show(self._read(self._joiner.feed(delta)))

    def tool_call(self, call: ToolCall) -> str:
        """The model called a tool, which ends the step. The call may hold its result already."""
        released = self._end_step(by_call=True)
        self._assessor.log.add(call)
        return self._show(released + (self._reconsider() if call.result or call.outcome else ""))

    def tool_result(
        self, call_id: str, result: str, outcome: ToolOutcome | None = None, *, cut: bool = False
    ) -> str:
        self._require_unfinished()
        self._assessor.log.complete(call_id, result, outcome, cut)
        return self._show(self._reconsider())

    def end_step(self) -> str:
        """The model ended a step without a call, and will write another."""
        return self._show(self._end_step(by_call=False))

    def time_out(self) -> str:
        """Text has waited long enough for a marker."""
        waits = self._report is None and self.flow is Flow.AWAITING_SHAPE
        return self._show(self._outlet.fail_open()) if waits else ""

    def finish(
        self, reason: FinishReason = FinishReason.STOP, findings: Iterable[Finding] = ()
    ) -> Report:
        """Assesses the reply, with the caller's own findings. `decide` comes next."""
        reason = FinishReason(reason)
        released = self._end_text(said_all=reason is FinishReason.STOP)
        # A short reply with no marker fails open like a long one, so its fate is not the clock's.
        released += "" if self._too_long else self._outlet.fail_open()
        text, reply = self._show(released), self.reply
        assessment = self._assess(reason, findings)
        blocked = self._shut or (_blocks(assessment) and not self._too_long)
        action = self._answer_to(assessment, reply, blocked=blocked)
        if action is Action.DELIVER:
            text += self._show(self._outlet.take_withheld(reply))
        no_retry = self._no_retry(assessment, action)
        fallback = self._fallback_for(assessment) if blocked else ""
        shown = len(self._shown_of(reply, fallback))
        fault_shown = any(action is Action.DELIVER or f.start < shown for f in assessment.faults)
        self._report = Report(
            text, reply, assessment, action, no_retry, blocked, fault_shown, fallback
        )
        self._plain = self._direct = False
        return self._report

    def decide(self, *, retry_granted: bool) -> Verdict:
        """Ends the turn. Held text is suppressed only for a granted retry, or if it is blocked."""
        if (report := self._report) is None:
            raise OutOfOrder("a verdict needs a finished reply")
        assessment, action, reply = report.assessment, report.action, report.reply
        blocked = report.blocked and not self._shadow
        text = fallback = ""
        if blocked:
            fallback = report.fallback
            shown = self._shown_of(reply, fallback)
            fallback = _GAP + fallback if shown else fallback
            reply, self._released_bytes = shown + fallback, byte_length(shown)
            if action is Action.SUPPRESS and not (retry_granted and report.no_retry is None):
                text = self._show(fallback)
        elif self._shadow or (action is Action.SUPPRESS and not retry_granted):
            action, text = Action.DELIVER, self._show(self._outlet.take_withheld(reply))
        coached = action is Action.COACH
        return Verdict(
            text=text,
            action=action,
            assessment=assessment,
            reply=reply,
            scaffolding=tuple(self._transcript.scaffolding),
            shown_bytes=self.shown_bytes,
            coaching=coaching_for(report, self._earlier_writes) if coached else "",
            original=report.reply if blocked else "",
            fallback=fallback,
            fault_shown=bool(assessment.faults) if action is Action.DELIVER else report.fault_shown,
        )

    def _read(self, text: str) -> str:
        if self._too_long:
            return "" if self._shut else text
        if (size := byte_length(text)) <= self._room:
            self._room -= size
            return self._transcript.record(self._scanner.feed(text), self._outlet)
        fits = first_bytes(text, self._room)
        pieces = self._scanner.feed(fits) + self._scanner.end()
        released = self._transcript.record(pieces, self._outlet)
        self._too_long = True
        may_block = self._assessor.may_block and not self._shadow
        self._shut = may_block and _blocks(self._assess(FinishReason.LENGTH, ()))
        if self._shut:
            return released
        return released + self._outlet.take_withheld(self.reply) + text[len(fits) :]

    def _end_text(self, *, said_all: bool = False) -> str:
        self._require_unfinished()
        released = self._read(self._joiner.end())
        released += self._transcript.record(self._scanner.end(said_all=said_all), self._outlet)
        self._scanner = Scanner()
        return released

    def _end_step(self, *, by_call: bool) -> str:
        released = self._end_text()
        self._transcript.end_step(by_call=by_call)
        return (
            released if self._too_long else released + self._outlet.end_step() + self._reconsider()
        )

    def _reconsider(self) -> str:
        return "" if self._too_long else self._outlet.reconsider()

    def _assess(self, reason: FinishReason, findings: Iterable[Finding]) -> Assessment:
        return self._assessor.assess(
            self._transcript.steps.spaced(self.reply),
            self._outlet.last_sentinel,
            self._transcript.broken,
            reason,
            findings,
            too_long=self._too_long,
        )

    def _fallback_for(self, assessment: Assessment) -> str:
        failed = [ToolCall(name, outcome=ToolOutcome.FAILED) for name in assessment.failed_writes]
        return self._fallback.compose([*self._earlier_writes, *assessment.writes, *failed])

    def _shown_of(self, reply: str, fallback: str) -> str:
        """What the user has seen of the model's text, from this gate or before a replay."""
        released = reply[: len(reply) - self._outlet.withheld]
        ahead = self._replayed_bytes - byte_length(released)
        saw_fallback = fallback and ahead == byte_length(_GAP + fallback if released else fallback)
        return released if ahead <= 0 or saw_fallback else first_bytes(reply, self._replayed_bytes)

    def _show(self, text: str) -> str:
        """Counts what leaves, skips what a replay has shown, and opens or shuts the fast path."""
        seen = self._replayed_bytes - self._released_bytes
        self._released_bytes += byte_length(text)
        reading = self._report is None and not self._too_long
        self._plain = reading and self._scanner.idle and self._joiner.idle
        self._direct = self._plain and seen <= 0 and self._outlet.transparent
        return text.encode()[seen:].decode(errors="ignore") if seen > 0 else text

    def _answer_to(self, assessment: Assessment, reply: str, *, blocked: bool) -> Action:
        if not assessment.faults or assessment.finish_reason.interrupted or self._too_long:
            return Action.SUPPRESS if blocked else Action.DELIVER
        replayed = 0 if self._shadow else self._replayed_bytes
        if self._attempt <= self._rule.coached_attempts and not replayed:
            return Action.COACH
        if blocked:
            return Action.SUPPRESS
        if self._rule.coached_attempts or replayed >= byte_length(reply):
            return Action.DELIVER
        shown = len(reply) - self._outlet.withheld
        unshown = any(fault.end > shown for fault in assessment.faults)
        suppress = self._outlet.may_suppress(fault_is_unshown=unshown)
        return Action.SUPPRESS if suppress else Action.DELIVER

    def _no_retry(self, assessment: Assessment, action: Action) -> NoRetry | None:
        if not assessment.faults:
            return NoRetry.NO_FAULT
        if assessment.finish_reason.interrupted:
            return NoRetry.INTERRUPTED
        if self._shadow:
            return NoRetry.SHADOW
        return NoRetry.COACHING if action is Action.COACH else None

    def _require_unfinished(self) -> None:
        if self._report is not None:
            raise OutOfOrder("the reply has finished")


def _blocks(assessment: Assessment) -> bool:
    return any(finding.blocks for finding in assessment.findings)
