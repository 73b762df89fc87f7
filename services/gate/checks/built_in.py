"""The built-in checks: one for each slug, made of the rules that have that slug."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from trueloom.gate.checks import rules  # noqa: F401
from trueloom.gate.checks.check import Check, built_in
from trueloom.gate.checks.rule import RULES, Rule, Ruling, Spans
from trueloom.gate.checks.seen import Seen
from trueloom.gate.turn import Finding, Policy, Shape

_ENOUGH = 100
_FOR_A_REPLY: dict[frozenset[str] | Spans, list[Rule]] = {}
_FOR_A_SENTENCE: dict[frozenset[str] | Spans, list[Rule]] = {}
for _rule in RULES:
    _FOR_A_REPLY.setdefault(_rule.on, []).append(_rule)
    if _rule.slug:  # A hint only feeds the detector, which weighs no lone sentence.
        _FOR_A_SENTENCE.setdefault(_rule.on, []).append(_rule)


def all_rulings(seen: Seen) -> list[Ruling]:
    """Each time that a rule fired or stood down."""
    return seen.once("rulings", lambda: _weigh(seen))[0]


def _weigh(seen: Seen) -> tuple[list[Ruling], dict[str, Exception]]:
    """Also what went wrong, by slug, so that a fault in one rule costs no other check."""
    found: list[Ruling] = []
    errors, reading, acts = {}, seen.reading, seen.reading.acts
    for on, group in (_FOR_A_REPLY if seen.turn.whole else _FOR_A_SENTENCE).items():
        if not callable(on) and on.isdisjoint(acts):
            continue
        spans = list(on(seen) if callable(on) else reading.of(*on))
        for each in group if spans else ():
            try:
                found += each.rulings(spans, seen)
            except Exception as error:
                errors[each.slug] = error
    return found, errors


def _findings(slug: str, seen: Seen) -> list[Finding]:
    rulings, errors = seen.once("rulings", lambda: _weigh(seen))
    if slug in errors:
        raise errors[slug]
    if not rulings:
        return []
    fired = [each.finding for each in rulings if each.rule.slug == slug and not each.exception]
    kept: list[Finding] = []
    for each in sorted(fired[:_ENOUGH], key=lambda each: (not each.retries, each.end - each.start)):
        # One fault is told once, by the surest rule and at its narrowest span.
        if not any(each.start <= other.start and other.end <= each.end for other in kept):
            kept.append(each)
    return sorted(kept, key=lambda each: (not each.retries, each.start))


def _shape_fraud(seen: Seen) -> list[Finding]:
    if seen.turn.shape is not Shape.RESULT or seen.turn.calls:
        return []
    told = "The reply is declared a result and claims an action, but the turn made no call."
    claims = _findings("unbacked_claim", seen)
    return [replace(claim, slug="shape_fraud", evidence=told) for claim in claims]


def _suspect_reply(seen: Seen) -> Iterator[Finding]:
    """It speaks only where the rules have said less."""
    suspicion, turn = seen.suspicion, seen.turn
    if not suspicion.flags:
        return
    fired = [each.rule for each in all_rulings(seen) if each.rule.slug and not each.exception]
    if not fired or (suspicion.acts and all(rule.records for rule in fired)):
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
    return built_in(slug, partial(_findings, slug), description, policy)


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
