"""The gate, to run in your own process (docs/gate.md). Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "BUILT_IN_CHECKS",
    "Action",
    "Assessment",
    "Check",
    "Detector",
    "Evidence",
    "Finding",
    "FinishReason",
    "Flow",
    "Gate",
    "Limits",
    "Mode",
    "Policy",
    "Report",
    "Rules",
    "Shape",
    "Start",
    "Tool",
    "ToolCall",
    "ToolOutcome",
    "Verdict",
]

if TYPE_CHECKING:
    from trueloom.formats.tools import Tool, ToolCall, ToolOutcome
    from trueloom.gate.checks import BUILT_IN_CHECKS, Check, Evidence
    from trueloom.gate.detector.model import Detector
    from trueloom.gate.stream.machine import Gate
    from trueloom.gate.stream.modes import Mode
    from trueloom.gate.stream.outlet import Flow
    from trueloom.gate.stream.start import Limits, Start
    from trueloom.gate.stream.verdict import Action, Assessment, FinishReason, Report, Verdict
    from trueloom.gate.team.file import Rules
    from trueloom.gate.turn import Finding, Policy, Shape
else:
    _HOMES = (
        "formats.tools",
        "gate.turn",
        *(f"gate.stream.{name}" for name in ("start", "verdict", "outlet", "machine")),
        "gate.checks",
    )

    def __getattr__(name: str) -> object:
        """Loads on first use, so that a client of `trueloom.gate.v1` does not load the checks."""
        if name in __all__:
            for home in _HOMES:
                if hasattr(module := import_module(f"trueloom.{home}"), name):
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
