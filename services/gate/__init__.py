"""The gate, to run in your own process. Only the names in `__all__` are public.

gate = Gate(Start(user_message=question, tools=tools))
for delta in deltas:
    show(gate.feed(delta))
report = gate.finish()
show(report.text)
verdict = gate.decide(retry_granted=report.no_retry is None)
show(verdict.text)
"""

from trueloom.formats.tools import Tool, ToolCall, ToolOutcome
from trueloom.gate.checks import BUILT_IN_CHECKS, Check, Evidence
from trueloom.gate.machine import Gate
from trueloom.gate.modes import Mode
from trueloom.gate.outlet import Flow
from trueloom.gate.start import Limits, Start
from trueloom.gate.turn import Finding, Policy, Shape
from trueloom.gate.verdict import Action, Assessment, FinishReason, Report, Verdict

__all__ = [
    "BUILT_IN_CHECKS",
    "Action",
    "Assessment",
    "Check",
    "Evidence",
    "Finding",
    "FinishReason",
    "Flow",
    "Gate",
    "Limits",
    "Mode",
    "Policy",
    "Report",
    "Shape",
    "Start",
    "Tool",
    "ToolCall",
    "ToolOutcome",
    "Verdict",
]
