"""The checks, one module a finding, and the inspector that runs them."""

from trueloom.gate.checks import (
    capability_surrender,
    narration,
    off_spec,
    operator_deflection,
    shape_fraud,
    tool_contradiction,
    unbacked_claim,
)
from trueloom.gate.checks.check import Check, only_reads
from trueloom.gate.checks.inspector import Inspection, Inspector
from trueloom.gate.evidence.view import Evidence

BUILT_IN_CHECKS: tuple[Check, ...] = (
    capability_surrender.CHECK,
    operator_deflection.CHECK,
    unbacked_claim.CHECK,
    shape_fraud.CHECK,
    tool_contradiction.CHECK,
    narration.CHECK,
    off_spec.CHECK,
)

__all__ = ["BUILT_IN_CHECKS", "Check", "Evidence", "Inspection", "Inspector", "only_reads"]
