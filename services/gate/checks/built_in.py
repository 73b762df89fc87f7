"""The built-in checks: one for each slug, made of the rules that have that slug."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from trueloom.gate.checks import rules  # noqa: F401
from trueloom.gate.checks.check import Check, built_in
from trueloom.gate.checks.rule import RULES, Rule, Ruling, Span
from trueloom.gate.checks.seen import Seen
from trueloom.gate.turn import Finding, Policy, Shape

_ENOUGH = 100
_BY_SPANS: dict[object, list[Rule]] = {}
for _rule in RULES:
    _BY_SPANS.setdefault(_rule.on, []).append(_rule)


def all_rulings(seen: Seen) -> list[Ruling]:
    """Each time that a rule fired or stood down."""
    return _weighed(seen)[0]


def _weighed(seen: Seen) -> tuple[list[Ruling], dict[str, Exception]]:
    """Also what went wrong, by slug, so that a fault in one rule costs no other check."""

    def work_out() -> tuple[list[Ruling], dict[str, Exception]]:
        found: list[Ruling] = []
        errors, reading = {}, seen.reading
        for first, *others in _BY_SPANS.values():
            if callable(first.on):
                spans: Sequence[Span] = list(first.on(seen))
            else:
                spans = () if first.on.isdisjoint(reading.acts) else reading.of(*first.on)
            for each in (first, *others) if spans else ():
                try:
                    found += each.rulings(spans, seen)
                except Exception as error:
                    errors[each.slug] = error
        return found, errors

    return seen.once("rulings", work_out)


def _findings(slug: str, seen: Seen) -> list[Finding]:
    rulings, errors = _weighed(seen)
    if slug in errors:
        raise errors[slug]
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
