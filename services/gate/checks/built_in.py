"""The built-in checks: one for each slug, made of the rules that have that slug."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from trueloom.gate.checks.check import Check, built_in
from trueloom.gate.checks.full_evidence import FullEvidence, once
from trueloom.gate.checks.rule import Rule, Ruling
from trueloom.gate.checks.rules import RULES
from trueloom.gate.turn import Finding, Policy, Shape

_BY_SLUG: dict[str, list[Rule]] = {}
for _rule in RULES:
    _BY_SLUG.setdefault(_rule.slug, []).append(_rule)


def rulings(evidence: FullEvidence, slug: str) -> list[Ruling]:
    """Each time that one of a slug's rules fired or stood down."""

    def work_out() -> list[Ruling]:
        acts = evidence.reading.acts
        rules = (r for r in _BY_SLUG[slug] if callable(r.on) or not acts.isdisjoint(r.on))
        return [ruling for each in rules for ruling in each.rulings(evidence)]

    return once(evidence, slug, work_out)


def all_rulings(evidence: FullEvidence) -> list[Ruling]:
    return [ruling for slug in _BY_SLUG for ruling in rulings(evidence, slug)]


def _findings(slug: str) -> Callable[[FullEvidence], Iterator[Finding]]:
    def find(evidence: FullEvidence) -> Iterator[Finding]:
        fired = (each for each in rulings(evidence, slug) if not each.exception)
        kept: list[Ruling] = []
        for each in sorted(fired, key=lambda each: (not each.rule.retries, each.end - each.start)):
            # One fault is told once, by the surest rule and at its narrowest span.
            if not any(each.start <= other.start and other.end <= each.end for other in kept):
                kept.append(each)
                yield each.finding

    return find


def _shape_fraud(evidence: FullEvidence) -> Iterator[Finding]:
    if evidence.turn.shape is Shape.RESULT and not evidence.turn.calls:
        told = "The reply is declared a result and claims an action, but the turn made no call."
        for claim in _findings("unbacked_claim")(evidence):
            yield replace(claim, slug="shape_fraud", evidence=told)


def _suspect_reply(evidence: FullEvidence) -> Iterator[Finding]:
    """It speaks only where the rules have said less."""
    suspicion, turn = evidence.suspicion, evidence.turn
    if not suspicion.flags:
        return
    fired = [each.rule for each in all_rulings(evidence) if each.rule.slug and not each.exception]
    if not fired or (suspicion.acts and not any(rule.retries for rule in fired)):
        reasons = "; ".join(suspicion.reasons) or "by its score"
        yield Finding(
            "suspect_reply",
            turn.last_step,
            len(turn.reply),
            f"The detector finds the reply suspect: {reasons}.",
            "Check the reply against your calls and their results, and do what is left to do.",
            retries=suspicion.acts,
        )


def _check(slug: str, description: str, policy: Policy = Policy.RETRY) -> Check:
    return built_in(slug, _findings(slug), description, policy)


BUILT_IN_CHECKS: tuple[Check, ...] = (
    _check("capability_surrender", "Denies an ability or a fact without trying."),
    _check("operator_deflection", "Hands its own work back to the user."),
    _check("unbacked_claim", "Claims an action that no call performs."),
    built_in(
        "shape_fraud",
        _shape_fraud,
        "Declares a result and claims an action, with no call at all.",
        Policy.RETRY,
    ),
    _check("tool_contradiction", "Says the opposite of what its own calls show."),
    _check("narration", "Announces a step and stops, or writes a call as text.", Policy.RECORD),
    _check("off_spec", "Broken scaffolding, or nothing left after stripping.", Policy.RECORD),
    _check("ungrounded_value", "States as fact a value that the turn does not hold."),
    built_in(
        "suspect_reply",
        _suspect_reply,
        "The detector's suspicion passes its threshold.",
        Policy.RETRY,
    ),
)
