"""Runs the checks on a turn and applies the policy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from trueloom.formats.tools import ToolCall, ToolOutcome
from trueloom.gate.checks.built_in import all_rulings
from trueloom.gate.checks.check import Check, is_as_shipped
from trueloom.gate.checks.evidence import view_of
from trueloom.gate.checks.seen import Seen, Setting, Suspicion, Weigh
from trueloom.gate.turn import Finding, Policy, Turn
from trueloom.gate.vocabulary.actions import Terms

MOST_FINDINGS = 20
"""A check's findings past this many say nothing new, and would only swell the verdict."""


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
    suspicion: Suspicion = field(default_factory=Suspicion)
    needs_earlier_calls: bool = False
    """A claim could not be judged, since the calls that may back it were not given."""


class Inspector:
    """Inspects one turn, as often as asked. What it has read of the tools and calls is kept."""

    def __init__(
        self,
        checks: Sequence[Check],
        policy: Mapping[str, Policy],
        terms: Terms | None = None,
        weigh: Weigh | None = None,
    ) -> None:
        self._checks = [c for c in checks if policy.get(c.slug, c.policy) != Policy.OFF]
        self._policy = policy
        self._terms, self._weigh = terms or Terms(), weigh
        self._setting: Setting | None = None

    def see(self, turn: Turn) -> Seen:
        self._setting = self._setting or Setting(turn, self._terms, self._weigh)
        return Seen(turn, self._setting)

    def inspect(self, turn: Turn) -> Inspection:
        seen = self.see(turn)
        findings, failed = self.findings(seen)
        try:
            covered = not self._checks or seen.reading.is_understood
            rulings = all_rulings(seen) if turn.prior_calls_unknown else ()
            unjudged = any(each.exception == "earlier_calls_are_unknown" for each in rulings)
            found = (*_writes(seen), seen.suspicion, unjudged)
            return Inspection(findings, covered, failed, *found)
        except Exception:  # With nothing known of the turn, any call may have been a write.
            writes = tuple(replace(call, outcome=ToolOutcome.UNKNOWN) for call in turn.calls)
            return Inspection(findings, True, tuple(each.slug for each in self._checks), writes)

    def findings(self, seen: Seen) -> tuple[tuple[Finding, ...], tuple[str, ...]]:
        """The findings, and the slugs of the checks that raised."""
        findings: list[Finding] = []
        failed, view = [], view_of(seen)
        for check in self._checks:
            try:
                if found := list(islice(check.run(view), MOST_FINDINGS)):
                    findings += list(self._under_policy(found, check, seen))
            except Exception:  # A broken check must cost neither the reply nor the other checks.
                failed.append(check.slug)
        if len(findings) > 1:
            findings = sorted(_without_repeats(findings), key=lambda finding: finding.start)
        return tuple(findings), tuple(failed)

    def _under_policy(self, findings: list[Finding], check: Check, seen: Seen) -> Iterator[Finding]:
        by_rule = is_as_shipped(check) and check.slug not in self._policy
        for finding in findings:
            policy = self._policy.get(finding.slug, self._policy.get(check.slug, check.policy))
            if by_rule:
                earns_it = finding.retries and not seen.suspicion.trusts
                policy = Policy.RETRY if earns_it else Policy.RECORD
            if policy is not Policy.OFF:
                end = max(0, min(finding.end, len(seen.turn.reply)))
                yield replace(finding, start=max(0, min(finding.start, end)), end=end).under(policy)


def _writes(seen: Seen) -> tuple[tuple[ToolCall, ...], tuple[ToolCall, ...]]:
    calls = [call for call in seen.facts.calls if call.writes]
    made = (
        replace(each.call, outcome=ToolOutcome.SUCCEEDED if each.worked else ToolOutcome.UNKNOWN)
        for each in calls
        if each.may_have_written
    )
    return tuple(made), tuple(each.call for each in calls if not each.may_have_written)


def _without_repeats(findings: list[Finding]) -> list[Finding]:
    """Shape fraud is an unbacked claim and more, so it stands for both unless it is let off."""
    fraud = {(each.start, each.end): each for each in findings if each.slug == "shape_fraud"}
    return [
        each
        for each in findings
        if each.slug != "unbacked_claim"
        or (same := fraud.get((each.start, each.end))) is None
        or (each.retries, each.blocks) > (same.retries, same.blocks)
    ]
