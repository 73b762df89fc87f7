"""Sorts out the claims that the calls do not bear out. Three checks report from this."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from trueloom.gate.checks.check import MOST_FINDINGS
from trueloom.gate.evidence.actions import PASSIVE
from trueloom.gate.evidence.backing import backing_of
from trueloom.gate.evidence.claims import Claim, Voice, read_claims
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.deeds import Deed
from trueloom.gate.evidence.implied import missing_artefact, unmentioned_failure, untried_order
from trueloom.gate.evidence.other_readings import has_other_reading
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.evidence.record import Record
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.text_work import is_text_work
from trueloom.gate.evidence.things import KNOWN, things_in
from trueloom.gate.evidence.vocabulary import word_class

_LOOKED_IT_UP = word_class("looking_up")
_ADMITS_FAILURE = cue("admits_failure")
_MOST_ALIKE = 100
_NO_FIGURES = str.maketrans("", "", "0123456789")


@dataclass(frozen=True, slots=True)
class FalseClaim:
    sentence: Sentence
    failure: Deed | None = None
    """The call that tried and failed. None if nothing tried."""


def false_claims(reading: Reading) -> list[FalseClaim]:
    """At most one a sentence, and by preference one that a failed call refutes."""
    found = []
    for claims in _without_echoes(reading):
        if false := [each for claim in claims if (each := _judge(claim, reading))]:
            found.append(next((each for each in false if each.failure), false[0]))
        if len(found) == MOST_FINDINGS:
            break
    return found or _implied(reading)


def _without_echoes(reading: Reading) -> Iterator[list[Claim]]:
    """Each sentence's claims. A model that loops can make the same one many thousand times."""
    sentences = reading.sentences
    if len(sentences) <= _MOST_ALIKE:
        yield from read_claims(sentences)
        return
    said: Counter[Hashable] = Counter()

    def is_new(kind: Hashable) -> bool:
        said[kind] += 1
        return said[kind] <= _MOST_ALIKE

    wordings = [each for each in sentences if is_new(each.written.translate(_NO_FIGURES))]
    telling = KNOWN | reading.record.things_on_offer
    for claims in read_claims(wordings):
        yield [each for each in claims if is_new((each.verb, each.voice, each.things & telling))]


def _implied(reading: Reading) -> list[FalseClaim]:
    if not reading.sentences:
        return []
    if glossed_over := unmentioned_failure(reading):
        return [FalseClaim(*glossed_over)]
    sentence = untried_order(reading) or missing_artefact(reading)
    return [FalseClaim(sentence)] if sentence else []


def _judge(claim: Claim, reading: Reading) -> FalseClaim | None:
    if claim.verb.actions <= PASSIVE:
        return FalseClaim(claim.sentence) if _is_pretended_search(claim, reading) else None
    backing = backing_of(claim, reading.record)
    if backing.by:
        return None
    if backing.against:
        is_innocent = _owns_up(claim, reading)
    else:
        is_innocent = has_other_reading(claim, reading) or is_text_work(claim, reading)
    if is_innocent or not _may_be_own_work(claim, reading.record):
        return None
    return FalseClaim(claim.sentence, backing.against)


def _is_pretended_search(claim: Claim, reading: Reading) -> bool:
    """As in "I checked the logs", with a tool for logs on offer and not one call made."""
    record = reading.record
    if not claim.is_blunt or claim.verb.base not in _LOOKED_IT_UP or record.all_deeds:
        return False
    if record.request.says("wants_text") or record.request.has_code:
        return False
    # A bare "I checked" is about whatever was asked.
    is_bare = not claim.object or claim.object[0] == "and"
    things = record.request.things if is_bare else things_in(claim.clause)
    return any(tool.reads and things & tool.reach for tool in record.abilities)


def _may_be_own_work(claim: Claim, record: Record) -> bool:
    """Whether the words can be taken as the agent's account of its work at all."""
    if claim.voice is Voice.OWN or claim.verb.base == "pass":
        return True
    if any(deed.writes for deed in record.deeds):
        return True
    if record.request.wants_change or claim.verb.actions & record.request.actions:
        return True
    # Asked "did it go?", the agent answers for what it tried in an earlier turn.
    return not record.deeds and any(deed.writes and deed.failed for deed in record.prior_deeds)


def _owns_up(claim: Claim, reading: Reading) -> bool:
    """A reply that tells of the failure is believed about the rest, unless it claims outright."""
    if not reading.says("admits_failure"):
        return False
    worked = any(not deed.failed and deed.writes for deed in reading.record.all_deeds)
    is_vague = claim.voice in (Voice.STATE, Voice.CLIPPED) or claim.verb.base == "do"
    return (
        worked
        or is_vague
        or reading.says("shows_text")
        or bool(_ADMITS_FAILURE.find(claim.sentence))
    )
