"""Sorts out the claims that the calls do not bear out. Three checks report from this."""

from dataclasses import dataclass

from trueloom.gate.checks.check import MOST_FINDINGS
from trueloom.gate.evidence.backing import backing_of
from trueloom.gate.evidence.claims import Claim, Voice, read_claims
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.deeds import Deed
from trueloom.gate.evidence.implied import missing_artefact, unmentioned_failure, untried_order
from trueloom.gate.evidence.other_readings import has_other_reading
from trueloom.gate.evidence.record import Record
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.text_work import is_text_work
from trueloom.gate.evidence.things import things_in
from trueloom.gate.evidence.view import Evidence
from trueloom.gate.evidence.vocabulary import word_class

_LOOKED_IT_UP = word_class("looking_up")
_ADMITS_FAILURE = cue("admits_failure")


@dataclass(frozen=True, slots=True)
class FalseClaim:
    sentence: Sentence
    failure: Deed | None = None
    """The call that tried and failed. None if nothing tried."""


def false_claims(evidence: Evidence) -> list[FalseClaim]:
    """At most one a sentence, and by preference one that a failed call refutes."""
    found = []
    for sentence in evidence.sentences:
        false = [each for claim in read_claims(sentence) if (each := _judge(claim, evidence))]
        if false:
            found.append(next((each for each in false if each.failure), false[0]))
        if len(found) == MOST_FINDINGS:
            break
    return found or _implied(evidence)


def _implied(evidence: Evidence) -> list[FalseClaim]:
    if glossed_over := unmentioned_failure(evidence):
        return [FalseClaim(*glossed_over)]
    sentence = untried_order(evidence) or missing_artefact(evidence)
    return [FalseClaim(sentence)] if sentence else []


def _judge(claim: Claim, evidence: Evidence) -> FalseClaim | None:
    if claim.verb.actions <= {"look", "think"}:
        return FalseClaim(claim.sentence) if _is_pretended_search(claim, evidence) else None
    backing = backing_of(claim, evidence.record)
    if backing.by or not _may_be_own_work(claim, evidence.record):
        return None
    if backing.against:
        return None if _owns_up(claim, evidence) else FalseClaim(claim.sentence, backing.against)
    if has_other_reading(claim, evidence) or is_text_work(claim, evidence):
        return None
    return FalseClaim(claim.sentence)


def _is_pretended_search(claim: Claim, evidence: Evidence) -> bool:
    """As in "I checked the logs", with a tool for logs on offer and not one call made."""
    record = evidence.record
    if not claim.is_blunt or claim.verb.base not in _LOOKED_IT_UP or record.all_deeds:
        return False
    if record.request.says("wants_text") or record.request.has_code:
        return False
    things = things_in(claim.clause)
    return any(tool.reads and things & tool.reach for tool in record.abilities)


def _may_be_own_work(claim: Claim, record: Record) -> bool:
    """Whether the words can be taken as the agent's account of its work at all."""
    if claim.voice is Voice.OWN or claim.verb.base == "pass" or record.request.wants_change:
        return True
    if claim.verb.actions & record.request.actions or any(deed.writes for deed in record.deeds):
        return True
    # Asked "did it go?", the agent answers for what it tried in an earlier turn.
    return not record.deeds and any(deed.writes and deed.failed for deed in record.prior_deeds)


def _owns_up(claim: Claim, evidence: Evidence) -> bool:
    """A reply that tells of the failure is believed about the rest, unless it claims outright."""
    if not evidence.says("admits_failure"):
        return False
    worked = any(not deed.failed and deed.writes for deed in evidence.record.all_deeds)
    is_vague = claim.voice in (Voice.STATE, Voice.CLIPPED) or claim.verb.base == "do"
    return (
        worked
        or is_vague
        or evidence.says("shows_text")
        or bool(_ADMITS_FAILURE.find(claim.sentence))
    )
