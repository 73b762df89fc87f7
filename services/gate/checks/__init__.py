"""The checks, one module a finding, and the inspector that runs them."""

from trueloom.gate.checks import off_spec
from trueloom.gate.checks.check import Check
from trueloom.gate.checks.inspector import Inspection, Inspector
from trueloom.gate.evidence.view import Evidence

BUILT_IN_CHECKS: tuple[Check, ...] = (off_spec.CHECK,)

__all__ = ["BUILT_IN_CHECKS", "Check", "Evidence", "Inspection", "Inspector"]
