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

The first of these is also what makes it quick. Most deltas can change nothing: they start no marker
and end no sentence. They are answered at once and put by, to be read with the next one that can.
"""

from collections.abc import Iterable, Sequence

from trueloom.formats.tools import ToolCall, ToolOutcome
from trueloom.gate.checks import BUILT_IN_CHECKS, Check
from trueloom.gate.detector.model import Detector
from trueloom.gate.stream.assessor import Assessor
from trueloom.gate.stream.characters import Joiner, byte_length, first_bytes
from trueloom.gate.stream.finisher import Finisher
from trueloom.gate.stream.guard import LONGEST_END, find_special_or_end
from trueloom.gate.stream.modes import rule_for
from trueloom.gate.stream.outlet import Flow, Outlet
from trueloom.gate.stream.scanner import Scanner, Verbatim, find_special
from trueloom.gate.stream.shown import ShownBytes
from trueloom.gate.stream.start import Limits, Start
from trueloom.gate.stream.transcript import Transcript
from trueloom.gate.stream.verdict import FinishReason, Report, Verdict
from trueloom.gate.team.file import Rules
from trueloom.gate.turn import Finding, Shape
from trueloom.runtime.errors import OutOfOrder

DEFAULT_LIMITS = Limits()
_LONGEST_CHARACTER = 4
_MOST_UNREAD = 1_024


class Gate:
    """Gates one reply. Give it each event in order, and show the text that comes back."""

    def __init__(
        self,
        start: Start,
        checks: Sequence[Check] = BUILT_IN_CHECKS,
        limits: Limits = DEFAULT_LIMITS,
        *,
        rules: Rules | None = None,
        detector: Detector | None = None,
    ) -> None:
        self._assessor = Assessor(start, checks, limits, rules, detector)
        self._rule = rule_for(
            start.mode,
            start.preview,
            may_block=self._assessor.may_block,
            withhold_all=start.withhold_all,
        )
        self._joiner = Joiner()
        self._new_scanner = Verbatim if start.unmarked else Scanner
        self._scanner = self._new_scanner()
        self._transcript = Transcript()
        self._outlet = Outlet(self._rule, self._assessor.findings_in, unmarked=start.unmarked)
        self._tally = ShownBytes(start.shown_bytes)
        self._finisher = Finisher(start, self._rule, self._outlet, self._tally)
        self._room = limits.reply_bytes
        self._too_long = False
        # Text past the limit cannot be checked, so it is not shown where a finding might block it.
        self._drops_excess = self._rule.may_block and not self._rule.shadow
        self._report: Report | None = None
        self._by_sentence = self._outlet.by_sentence
        self._unread = ""
        self._unread_limit = 0
        self._unread_is_shown = False
        self._flow = self._outlet.flow

    @property
    def shown_bytes(self) -> int:
        return self._tally.shown + (byte_length(self._unread) if self._unread_is_shown else 0)

    @property
    def flow(self) -> Flow:
        return self._flow

    @property
    def reply(self) -> str:
        """The cleaned reply so far, shown or not."""
        return self._transcript.text.getvalue() + self._unread

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        """The turn's calls so far, each with its result."""
        return self._assessor.log.calls

    @property
    def shape(self) -> Shape | None:
        return self._outlet.last_sentinel.shape

    def feed(self, delta: str | bytes) -> str:
        """More of the model's text. A character may be split between deltas."""
        if isinstance(delta, str):
            text = self._unread + delta
            if len(text) < self._unread_limit and not (
                find_special_or_end(text, len(self._unread) - LONGEST_END)
                if self._by_sentence
                else find_special(delta)
            ):
                self._unread = text
                return delta if self._unread_is_shown else ""
        return self._catch_up(delta)

    def tool_call(self, call: ToolCall) -> str:
        """The model called a tool, which ends the step. The call may hold its result already."""
        released = self._end_step(by_call=True)
        self._assessor.log.add(call)
        return self._show(released + (self._reconsider() if call.result or call.outcome else ""))

    def tool_result(
        self, call_id: str, result: str, outcome: ToolOutcome | None = None, *, cut: bool = False
    ) -> str:
        self._catch_up()
        self._assessor.log.complete(call_id, result, outcome, cut)
        return self._show(self._reconsider())

    def end_step(self) -> str:
        """The model ended a step without a call, and will write another."""
        return self._show(self._end_step(by_call=False))

    def time_out(self) -> str:
        """Text has waited long enough for a marker."""
        if self._report is not None or self._flow is not Flow.AWAITING_SHAPE:
            return ""
        self._catch_up()
        return self._show(self._outlet.fail_open())

    def finish(
        self, reason: FinishReason = FinishReason.STOP, findings: Iterable[Finding] = ()
    ) -> Report:
        """Assesses the reply, with the caller's own findings. `decide` comes next."""
        reason = FinishReason(reason)
        released = self._end_text(said_all=reason is FinishReason.STOP)
        # A short reply with no marker fails open like a long one, so its fate is not the clock's.
        released += "" if self._too_long else self._outlet.fail_open()
        text, reply = self._show(released), self.reply
        assessment = self._assessor.assess(
            self._transcript.steps.spaced(reply),
            self._outlet.last_sentinel,
            self._transcript.broken,
            reason,
            findings,
            too_long=self._too_long,
        )
        self._report = self._finisher.report(text, reply, assessment)
        self._unread_limit = 0
        return self._report

    def decide(self, *, retry_granted: bool) -> Verdict:
        """Ends the turn. Held text is suppressed only for a granted retry, or if it is blocked."""
        if self._report is None:
            raise OutOfOrder("a verdict needs a finished reply")
        scaffolding = tuple(self._transcript.scaffolding)
        return self._finisher.verdict(self._report, scaffolding, retry_granted=retry_granted)

    def _catch_up(self, delta: str | bytes = "") -> str:
        """Reads what was put by, and `delta`. Only the delta can let more text go."""
        if self._report is not None:
            raise OutOfOrder("the reply has finished")
        unread, self._unread = self._unread, ""
        shown = len(unread) if self._unread_is_shown else 0
        text = unread + self._joiner.feed(delta)
        return self._show(self._read(text))[shown:] if text or delta else ""

    def _read(self, text: str) -> str:
        if self._too_long:
            return "" if self._drops_excess else text
        if (size := byte_length(text)) <= self._room:
            self._room -= size
            return self._transcript.record(self._scanner.feed(text), self._outlet)
        fits = first_bytes(text, self._room)
        pieces = self._scanner.feed(fits) + self._scanner.end()
        released = self._transcript.record(pieces, self._outlet)
        self._too_long = True
        if self._drops_excess:
            return released
        return released + self._outlet.take_withheld(self.reply) + text[len(fits) :]

    def _end_text(self, *, said_all: bool = False) -> str:
        self._catch_up()
        released = self._read(self._joiner.end())
        released += self._transcript.record(self._scanner.end(said_all=said_all), self._outlet)
        self._scanner, self._unread_limit = self._new_scanner(), 0
        return released

    def _end_step(self, *, by_call: bool) -> str:
        released = self._end_text()
        self._transcript.end_step(by_call=by_call)
        if self._too_long:
            return released
        return released + self._outlet.end_step() + self._outlet.reconsider()

    def _reconsider(self) -> str:
        return "" if self._too_long else self._outlet.reconsider()

    def _show(self, text: str) -> str:
        """Counts what leaves, and works out how much text may now be put by."""
        text, outlet = self._tally.show(text), self._outlet
        self._flow, self._unread_limit = outlet.flow, 0
        if self._too_long:
            self._flow = Flow.HELD if self._drops_excess else Flow.OPEN
        elif self._scanner.idle and self._joiner.idle and self._tally.caught_up:
            self._unread_is_shown = outlet.transparent
            self._unread_limit = outlet.steady_for(
                min(self._room // _LONGEST_CHARACTER, _MOST_UNREAD)
            )
        return text
