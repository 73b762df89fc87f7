"""Puts a turn before the checks: a sentence at a time in guarded mode, and whole at the end."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, takewhile

from trueloom.gate.checks import Check, Inspection, Inspector
from trueloom.gate.detector.model import Detector, default_detector
from trueloom.gate.stream.call_log import CallLog, earlier_calls
from trueloom.gate.stream.characters import byte_length, first_bytes, whole_characters
from trueloom.gate.stream.sentinel import Sentinel
from trueloom.gate.stream.start import CONTEXT_BYTES, Limits, Start, unknown_slug, with_siblings
from trueloom.gate.stream.steps import SpacedReply
from trueloom.gate.stream.verdict import Assessment, FinishReason, Unchecked
from trueloom.gate.team.file import Rules
from trueloom.gate.turn import Finding, Policy, Shape, Turn
from trueloom.runtime.errors import InvalidField, LimitExceeded
from trueloom.runtime.fields import LONGEST_ID_BYTES, without_nul

# A model stuck in a loop can repeat one fault thousands of times.
MOST_FINDINGS = 100
_LONGEST_NOTE = 8_192
_NO_RULES = Rules()


class Assessor:
    def __init__(
        self,
        start: Start,
        checks: Sequence[Check],
        limits: Limits,
        rules: Rules | None,
        detector: Detector | None,
    ) -> None:
        rules = rules or _NO_RULES
        checks = (*checks, *rules._checks)
        if len(start.tools) > limits.tools:
            raise LimitExceeded("start.tools", len(start.tools), limits.tools, "tools")
        if (slug := unknown_slug(start.policy, [check.slug for check in checks])) is not None:
            raise InvalidField("start.policy", f"no check has the slug {slug!r}")
        self.log = CallLog(limits)
        self._policy = with_siblings(
            {s: Policy(p) for s, p in {**rules._policy, **start.policy}.items()}
        )
        in_force = {check.slug: check.policy for check in checks} | self._policy
        self.may_block = Policy.BLOCK in in_force.values()
        weigh = (detector or default_detector())._weigh if checks else None
        self._inspector = Inspector(checks, self._policy, rules._terms, weigh)
        prior = earlier_calls(start.prior_tool_calls, limits)
        system, history = first_bytes(start.system, CONTEXT_BYTES), _newest(start.history)
        self._turn = partial(
            Turn,
            user_message=start.user_message,
            tools=tuple(start.tools),
            prior_calls=prior,
            system=system,
            history=history,
            context_cut=len(system) < len(start.system)
            or len(history) < len(start.history)
            or len(prior) < len(start.prior_tool_calls),
            prior_calls_unknown=start.prior_tool_calls_unknown,
        )

    def findings_in(
        self, sentence: str, shape: Shape | None, step_over: bool
    ) -> tuple[Finding, ...]:
        last_step = len(sentence) if step_over else 0
        turn = self._turn(
            reply=sentence, calls=self.log.at_worst, shape=shape, last_step=last_step, whole=False
        )
        return self._inspector.findings(self._inspector.see(turn))[0]

    def assess(
        self,
        reply: SpacedReply,
        sentinel: Sentinel,
        broken: Iterable[tuple[int, int]],
        reason: FinishReason,
        own_findings: Iterable[Finding],
        *,
        too_long: bool,
    ) -> Assessment:
        turn = self._turn(
            reply=reply.text,
            calls=self.log.calls,
            shape=sentinel.shape,
            last_step=reply.last_step,
            broken_scaffolding=tuple((reply.from_reply(a), reply.from_reply(b)) for a, b in broken),
            # A model that was stopped before its last step began has not written an empty reply.
            whole=bool(reply.text[reply.last_step :]) or not reason.interrupted,
        )
        inspection = self._inspector.inspect(turn)
        own = [
            replace(
                finding, start=reply.from_reply(finding.start), end=reply.from_reply(finding.end)
            )
            for finding in self._under_policy(own_findings)
        ]
        # A reply that was cut off, or that its provider refused, is odd for that reason alone.
        sound = (
            f for f in inspection.findings if f.slug != "suspect_reply" or not reason.interrupted
        )
        findings = [_placed(finding, reply) for finding in (*sound, *own)]
        kept = sorted(findings, key=lambda f: (not f.blocks, not f.retries))[:MOST_FINDINGS]
        unchecked = {
            Unchecked.LANGUAGE: not inspection.language_covered,
            Unchecked.TOO_LONG: too_long,
            Unchecked.CHECK_FAILED: bool(inspection.failed_checks),
            Unchecked.EARLIER_CALLS: inspection.needs_earlier_calls,
        }
        return Assessment(
            shape=sentinel.shape,
            findings=tuple(sorted(kept, key=lambda finding: finding.start)),
            unchecked=tuple(why for why, applies in unchecked.items() if applies),
            sentinel_followed=sentinel.followed,
            finish_reason=reason,
            writes=inspection.writes,
            failed_checks=inspection.failed_checks,
            suspicion=inspection.suspicion.score,
            signals=inspection.suspicion.signals,
            failed_writes=_not_made_good(inspection),
        )

    def _under_policy(self, findings: Iterable[Finding]) -> Iterable[Finding]:
        for finding in findings:
            policy = self._policy.get(finding.slug)
            if policy is None:
                yield replace(finding, retries=finding.retries or finding.blocks)
            elif policy is not Policy.OFF:
                yield finding.under(policy)


def _not_made_good(inspection: Inspection) -> tuple[str, ...]:
    made = {(call.name, call.arguments) for call in inspection.writes}
    failed = (call.name for call in inspection.failures if (call.name, call.arguments) not in made)
    return tuple(dict.fromkeys(failed))


def _newest(history: Sequence[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    sizes = accumulate(byte_length(text) + 1 for _, text in reversed(history))
    kept = sum(1 for _ in takewhile(lambda size: size <= CONTEXT_BYTES, sizes))
    return tuple((role, text) for role, text in history[len(history) - kept :])


def _slug(given: str) -> str:
    """One that the ledger would refuse would cost the whole turn its retry."""
    slug = first_bytes(without_nul(whole_characters(given)), LONGEST_ID_BYTES)
    return slug if slug.strip() else "unnamed"


def _placed(finding: Finding, reply: SpacedReply) -> Finding:
    """A finding in the reply's own offsets, and fit for the wire whatever a user's check gave."""
    start = reply.to_reply(finding.start)
    return replace(
        finding,
        slug=_slug(finding.slug),
        start=start,
        end=max(start, reply.to_reply(finding.end)),
        evidence=whole_characters(finding.evidence[:_LONGEST_NOTE]),
        coaching=whole_characters(finding.coaching[:_LONGEST_NOTE]),
    )
