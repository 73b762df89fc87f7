"""Writes what buffered mode tells a model before its next attempt."""

from collections.abc import Sequence

from trueloom.formats.tools import ToolCall, ToolOutcome
from trueloom.gate.stream.verdict import Report
from trueloom.runtime import notices

_OPENING = "An automatic check stopped your last reply, and the user has not seen it."


def coaching_for(report: Report, earlier_writes: Sequence[ToolCall]) -> str:
    assessment = report.assessment
    made = [c for c in (*earlier_writes, *assessment.writes) if c.outcome != ToolOutcome.FAILED]
    faults = [
        notices.Fault(f.slug, report.reply[f.start : f.end], f.evidence, f.coaching)
        for f in assessment.faults
    ]
    task = notices.CORRECT if made else "Answer again."
    calls = [(call.name, call.arguments) for call in made]
    return notices.compose([f"{_OPENING} {task}"], faults, calls, assessment.failed_writes)
