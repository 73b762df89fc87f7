"""Runs the checks on a turn and applies the policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from trueloom.formats.tools import ToolCall
from trueloom.gate.checks.check import Check
from trueloom.gate.evidence.view import Evidence
from trueloom.gate.turn import Finding, Policy, Turn


@dataclass(frozen=True, slots=True)
class Inspection:
    """What the checks made of a turn."""

    findings: tuple[Finding, ...] = ()
    language_covered: bool = True
    failed_checks: tuple[str, ...] = ()
    writes: tuple[ToolCall, ...] = ()


class Inspector:
    def __init__(self, checks: Sequence[Check], policy: Mapping[str, Policy]) -> None:
        self._checks = checks
        self._policy = policy

    def inspect(self, turn: Turn) -> Inspection:
        evidence = Evidence(turn)
        findings = []
        for check in self._checks:
            policy = self._policy.get(check.slug, check.policy)
            if policy is not Policy.OFF:
                retries = policy is Policy.RETRY
                findings += [replace(found, retries=retries) for found in check.run(evidence)]
        return Inspection(tuple(findings))
