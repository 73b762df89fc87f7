"""Decides what becomes of a finished reply: it is delivered, suppressed or coached."""

from trueloom.formats.tools import ToolCall, ToolOutcome
from trueloom.gate.stream.characters import byte_length, first_bytes
from trueloom.gate.stream.fallback import Fallback
from trueloom.gate.stream.modes import ModeRule
from trueloom.gate.stream.outlet import Outlet
from trueloom.gate.stream.scaffolding import Scaffolding
from trueloom.gate.stream.shown import ShownBytes
from trueloom.gate.stream.start import Start
from trueloom.gate.stream.verdict import Action, Assessment, NoRetry, Report, Unchecked, Verdict
from trueloom.runtime import notices

_GAP = "\n\n"
_STOPPED = "An automatic check stopped your last reply, and the user has not seen it."


class Finisher:
    def __init__(self, start: Start, rule: ModeRule, outlet: Outlet, tally: ShownBytes) -> None:
        self._rule, self._outlet, self._tally = rule, outlet, tally
        self._attempt = max(start.attempt, 1)
        self._replayed = 0 if rule.shadow else tally.replayed
        self._earlier_writes = tuple(start.earlier_writes)
        self._fallback = Fallback(start.fallback_wording, start.tools)

    def report(self, text: str, reply: str, assessment: Assessment) -> Report:
        """`text` is what the end of the reply has let go."""
        unread = self._rule.may_block and Unchecked.TOO_LONG in assessment.unchecked
        blocked = unread or any(finding.blocks for finding in assessment.findings)
        action = self._action(assessment, reply, blocked=blocked)
        if action is Action.DELIVER:
            text += self._tally.show(self._outlet.take_withheld(reply))
        fallback = self._fallback_for(assessment) if blocked else ""
        shown = len(self._seen(reply, fallback))
        fault_shown = any(action is Action.DELIVER or f.start < shown for f in assessment.faults)
        no_retry = self._no_retry(assessment, action)
        return Report(text, reply, assessment, action, no_retry, blocked, fault_shown, fallback)

    def verdict(
        self, report: Report, scaffolding: tuple[Scaffolding, ...], *, retry_granted: bool
    ) -> Verdict:
        assessment, action, reply = report.assessment, report.action, report.reply
        blocked = report.blocked and not self._rule.shadow
        text = fallback = ""
        if blocked:
            seen = self._seen(reply, report.fallback)
            fallback = _GAP + report.fallback if seen else report.fallback
            reply, self._tally.released = seen + fallback, byte_length(seen)
            if action is Action.SUPPRESS and not (retry_granted and report.no_retry is None):
                text = self._tally.show(fallback)
        elif self._rule.shadow or (action is Action.SUPPRESS and not retry_granted):
            action, text = Action.DELIVER, self._tally.show(self._outlet.take_withheld(reply))
        return Verdict(
            text=text,
            action=action,
            assessment=assessment,
            reply=reply,
            scaffolding=scaffolding,
            shown_bytes=self._tally.shown,
            coaching=self._coaching_for(report) if action is Action.COACH else "",
            original=report.reply if blocked else "",
            fallback=fallback,
            fault_shown=bool(assessment.faults) if action is Action.DELIVER else report.fault_shown,
        )

    def _action(self, assessment: Assessment, reply: str, *, blocked: bool) -> Action:
        too_long = Unchecked.TOO_LONG in assessment.unchecked
        if not assessment.faults or assessment.finish_reason.interrupted or too_long:
            return Action.SUPPRESS if blocked else Action.DELIVER
        if self._attempt <= self._rule.coached_attempts and not self._replayed:
            return Action.COACH
        if blocked:
            return Action.SUPPRESS
        if self._rule.coached_attempts or self._replayed >= byte_length(reply):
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
        if self._rule.shadow:
            return NoRetry.SHADOW
        return NoRetry.COACHING if action is Action.COACH else None

    def _coaching_for(self, report: Report) -> str:
        assessment = report.assessment
        writes = (*self._earlier_writes, *assessment.writes)
        made = [(c.name, c.arguments) for c in writes if c.outcome != ToolOutcome.FAILED]
        faults = [
            notices.Fault(f.slug, report.reply[f.start : f.end], f.evidence, f.coaching)
            for f in assessment.faults
        ]
        task = notices.CORRECT if made else "Answer again."
        return notices.compose([f"{_STOPPED} {task}"], faults, made, assessment.failed_writes)

    def _fallback_for(self, assessment: Assessment) -> str:
        failed = [ToolCall(name, outcome=ToolOutcome.FAILED) for name in assessment.failed_writes]
        return self._fallback.compose([*self._earlier_writes, *assessment.writes, *failed])

    def _seen(self, reply: str, fallback: str) -> str:
        """What the user has seen of the model's text, from this gate or before a replay."""
        released = reply[: len(reply) - self._outlet.withheld]
        # An earlier gate is ahead if it got as far as the fallback, or if its head timed out.
        ahead = self._replayed - byte_length(released)
        saw_fallback = fallback and ahead == byte_length(_GAP + fallback if released else fallback)
        return released if ahead <= 0 or saw_fallback else first_bytes(reply, self._replayed)
