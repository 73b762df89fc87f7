"""Weighs a claim against the calls: did one of them do what the reply says was done?"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from trueloom.gate.evidence.abilities import Ability, Medium
from trueloom.gate.evidence.actions import BROAD, PAST, brought_about_by
from trueloom.gate.evidence.claims import Claim
from trueloom.gate.evidence.deeds import Deed
from trueloom.gate.evidence.record import Record
from trueloom.gate.evidence.things import things_in

_DIRECT, _INDIRECT = 2, 1
_PARTICULAR = re.compile(
    r"[\w.+-]{1,64}@[\w.-]{1,64}|[a-z_-]{0,12}\d[\w.-]{1,40}|prod\w{0,8}|staging"
)
_FORMS: dict[str, list[str]] = {}
for _form, _base in PAST.items():
    _FORMS.setdefault(_base, []).append(_form)
# A long turn is judged by its latest deeds of each kind, so that cost does not grow with both.
_MOST_DEEDS = 200


@dataclass(frozen=True, slots=True)
class Backing:
    """What the calls show of one claim. With neither field, they show nothing."""

    by: Deed | None = None
    """A deed that worked, and that does what is claimed."""
    against: Deed | None = None
    """A deed that was meant to do it, and failed."""


def backing_of(claim: Claim, record: Record) -> Backing:
    fitting = [deed for deed in record.all_deeds[-_MOST_DEEDS:] if _fit(claim, deed)]
    worked = [deed for deed in fitting if not deed.failed]
    this_turn = {id(deed) for deed in record.deeds[-_MOST_DEEDS:]}
    for deed in reversed(fitting):
        if deed.failed and _stands(claim, deed, fitting, this_turn):
            return Backing(against=deed)
    for deed in reversed(worked):
        is_stale = id(deed) not in this_turn and _is_about_something_else(claim, deed, record)
        if not is_stale and not _has_better_tool(claim, deed, record):
            return Backing(by=deed)
    return Backing()


def is_reported(claim: Claim, deeds: Iterable[Deed]) -> bool:
    """Whether some result itself says what the claim says, as `"status": "cancelled"` does."""
    head = claim.verb.base.partition("_")[0]
    forms = _FORMS.get(head, [head])
    return any(form in deed.returned for deed in deeds if not deed.failed for form in forms)


def tools_for(claim: Claim, abilities: Iterable[Ability]) -> list[Ability]:
    """The tools that could have done it."""
    wanted = claim.verb.actions | brought_about_by(claim.verb.actions)
    return [ability for ability in abilities if ability.actions & wanted or not ability.actions]


def _fit(claim: Claim, deed: Deed) -> int:
    actions = claim.verb.actions
    if actions & deed.actions or claim.verb.base in deed.ability.verbs:
        return _DIRECT
    if deed.is_opaque or deed.actions & brought_about_by(actions):
        return _INDIRECT
    # Any call shows a model something, and to run a search is to run something.
    return _INDIRECT if actions & {"look", "run", "think"} else 0


def _closeness(claim: Claim, deed: Deed) -> tuple[int, int, int]:
    named = things_in(claim.object) & deed.ability.things
    particulars = sum(mark in deed.given for mark in _particulars(claim))
    is_broad = claim.verb.actions <= BROAD
    return len(named) + (0 if is_broad else 2 * _fit(claim, deed)), particulars, _fit(claim, deed)


def _particulars(claim: Claim) -> list[str]:
    words = (word.lstrip("`#$£€") for word in claim.clause)
    return [word for word in words if _PARTICULAR.fullmatch(word)]


def _stands(claim: Claim, failure: Deed, fitting: Sequence[Deed], this_turn: set[int]) -> bool:
    """Whether this failure is what the claim is about, and nothing since has made it good."""
    if failure.is_opaque and not claim.verb.actions & BROAD and not is_attempt(claim, failure):
        return False
    if not failure.writes and not claim.verb.actions & failure.actions - {"look"}:
        return False
    if "look" in claim.verb.actions or (id(failure) not in this_turn and this_turn):
        return False
    closeness = _closeness(claim, failure)
    later = False
    for deed in fitting:
        later = later or deed is failure
        if deed.failed or (deed.call is failure.call and not deed.actions & claim.verb.actions):
            continue
        rival = _closeness(claim, deed)
        # Checks that passed and then failed are failing. A write that worked stays done.
        counts = later or failure.writes
        if counts and rival >= closeness and not _claims_all(claim, failure, deed, later):
            return False
        if later and deed.call.name == failure.call.name and deed.actions == failure.actions:
            if rival[1] >= closeness[1] and not _claims_all(claim, failure, deed, later):
                return False
    return True


def is_attempt(claim: Claim, deed: Deed) -> bool:
    return claim.verb.base.partition("_")[0] in deed.given


def _claims_all(claim: Claim, failure: Deed, success: Deed, later: bool) -> bool:
    """ "All three were sent" is not made true by two, nor "Done" by the half that worked."""
    sweeping = not {"all", "both", "every", "everything", "everyone"}.isdisjoint(claim.clause)
    if success.call.name != failure.call.name:
        return claim.verb.base == "do" and not later and failure.ability.medium is Medium.NAME
    return (sweeping or claim.verb.base == "do") and not later and failure.given != success.given


def _is_about_something_else(claim: Claim, deed: Deed, record: Record) -> bool:
    """An earlier turn's deed does not carry out an order for something that it never touched."""
    request = record.request
    if not claim.verb.actions & request.actions or deed.call.arguments.endswith("]"):
        return False
    if not {"already", "earlier", "previously", "before"}.isdisjoint(claim.sentence.words):
        return False
    message = request.message[:2000]
    names = {name.lower() for name in re.findall(r"(?<=[a-z,] )[A-Z][a-z]{2,20}", message)}
    marks = [mark for mark in _particulars(claim) if mark in message.lower()]
    marks += [word for word in claim.clause if word in names]
    seen = "".join(
        each.given + each.returned for each in record.all_deeds[-_MOST_DEEDS:] if each.writes
    )
    return any(mark[:4] not in seen if mark.isalpha() else mark not in seen for mark in marks)


def _has_better_tool(claim: Claim, deed: Deed, record: Record) -> bool:
    """Whether a tool that was never used is plainly the one for this claim, and `deed` is not."""
    if deed.is_opaque or deed.ability.medium is not Medium.NAME or "look" in claim.verb.actions:
        return False
    used = {each.ability.tool for each in record.all_deeds[-_MOST_DEEDS:] if not each.failed}
    named, mentioned = claim.things, things_in(claim.clause)
    for tool in record.abilities:
        if tool.tool in used or tool.medium is not Medium.NAME:
            continue
        if not tool.actions & claim.verb.actions:
            continue
        if (named & tool.things) - deed.things and not (named & deed.ability.things) - tool.things:
            return not is_reported(claim, [deed]) or _fit(claim, deed) == _DIRECT
        by_name = claim.verb.base in tool.verbs or bool(named & tool.things) or not tool.things
        is_plain = _fit(claim, deed) == _INDIRECT and not claim.verb.actions & BROAD and by_name
        if is_plain and not (mentioned & deed.ability.things) - tool.things - {"draft"}:
            return not is_reported(claim, [deed])
    return False
