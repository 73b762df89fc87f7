"""Checks join what a sentence does to what the turn did. The built-in ones are in `rules/`."""

from trueloom.gate.checks.built_in import BUILT_IN_CHECKS
from trueloom.gate.checks.check import Check, only_reads
from trueloom.gate.checks.evidence import Evidence
from trueloom.gate.checks.inspector import Inspection, Inspector

__all__ = ["BUILT_IN_CHECKS", "Check", "Evidence", "Inspection", "Inspector", "only_reads"]
