"""Runs the checks on a turn and applies the policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from trueloom.formats.tools import ToolCall, ToolOutcome
from trueloom.gate.checks import shape_fraud, unbacked_claim
from trueloom.gate.checks.check import MOST_FINDINGS, Check
from trueloom.gate.evidence.language import is_english
from trueloom.gate.evidence.record import Record
from trueloom.gate.evidence.view import Evidence, evidence_from, reading_of
from trueloom.gate.turn import Finding, Policy, Turn


@dataclass(frozen=True, slots=True)
class Inspection:
    """What the checks made of a turn."""

    findings: tuple[Finding, ...] = ()
    """In the order of the text."""
    language_covered: bool = True
    failed_checks: tuple[str, ...] = ()
    """The slugs of the checks that raised."""
    writes: tuple[ToolCall, ...] = ()
    """This turn's writes that did not fail: SUCCEEDED if known to be done, else UNKNOWN."""
    failures: tuple[ToolCall, ...] = ()
    """This turn's writes that failed."""


class Inspector:
    """Inspects one turn, as often as asked. What it has read of the tools and calls is kept."""

    def __init__(self, checks: Sequence[Check], policy: Mapping[str, Policy]) -> None:
        self._checks = checks
        self._policy = policy
        self._record: Record | None = None

    def inspect(self, turn: Turn) -> Inspection:
        if self._record is None or not self._record.describes(turn):
            self._record = Record(turn, earlier=self._record)
        evidence = evidence_from(turn, self._record)
        findings: list[Finding] = []
        failed = []
        for check in self._checks:
            try:
                findings += self._run(check, evidence)
            except Exception:  # A broken check must cost neither the reply nor the other checks.
                failed.append(check.slug)
        findings = sorted(_without_repeats(findings), key=lambda finding: finding.start)
        try:
            covered = is_english(reading_of(evidence).sentences)
            writes, failures = self._record.settled_writes, self._record.failed_writes
        except Exception:  # With nothing known of the turn, any call may have been a write.
            covered, failures, failed = True, (), [check.slug for check in self._checks]
            writes = tuple(replace(call, outcome=ToolOutcome.UNKNOWN) for call in turn.calls)
        return Inspection(tuple(findings), covered, tuple(failed), writes, failures)

    def _run(self, check: Check, evidence: Evidence) -> list[Finding]:
        default = self._policy.get(check.slug, check.policy)
        if default is Policy.OFF:
            return []
        findings = []
        for finding in islice(check.run(evidence), MOST_FINDINGS):
            policy = self._policy.get(finding.slug, default)
            if policy is not Policy.OFF:
                end = max(0, min(finding.end, len(evidence.turn.reply)))
                start = max(0, min(finding.start, end))
                findings.append(replace(finding, start=start, end=end).under(policy))
        return findings


def _without_repeats(findings: list[Finding]) -> list[Finding]:
    """Shape fraud is an unbacked claim and more, so it stands for both unless it is let off."""
    fraud = {(each.start, each.end): each for each in findings if each.slug == shape_fraud.SLUG}
    return [
        each
        for each in findings
        if each.slug != unbacked_claim.SLUG
        or (same := fraud.get((each.start, each.end))) is None
        or (each.retries, each.blocks) > (same.retries, same.blocks)
    ]
