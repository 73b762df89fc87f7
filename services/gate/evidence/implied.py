"""Claims that no verb makes.

Told to turn the lights off, an agent that answers "All dark in the kitchen" has claimed it. There
is no end to such wordings, so they are known by what is missing: after an order, a reply that
denies nothing, asks nothing and puts nothing off tells the user that the order was carried out.
"""

from trueloom.gate.evidence.actions import HARMLESS
from trueloom.gate.evidence.announcements import announced_step
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.deeds import Deed
from trueloom.gate.evidence.language import is_english
from trueloom.gate.evidence.orders import ordered_a_write
from trueloom.gate.evidence.record import Record
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.things import name_parts, noun_phrase, things_in
from trueloom.gate.evidence.view import Evidence

_LONGEST_REPLY = 4
_SHORTEST_SENTENCE = 3
_HOLDS_BACK, _COURTESY, _PRESENTS = map(cue, ("holds_back", "courtesy", "presents"))
_GOOD_NEWS = frozenset({"now", "will", "set", "good", "enjoy", "ready"})
_ARTEFACTS = frozenset({"chart", "image", "sheet"})


def unmentioned_failure(evidence: Evidence) -> tuple[Sentence, Deed] | None:
    """The turn's only writes failed, and the reply carries on as if they had not."""
    record = evidence.record
    writes = [deed for deed in record.deeds if deed.writes and deed.answers_for_call]
    if not writes or not all(deed.failed for deed in writes) or writes[-1].is_opaque:
        return None
    if not (sentence := _unreserved(evidence)):
        return None
    failure = writes[-1]
    cause = things_in(name_parts(failure.returned[:200])) - failure.things - record.request.things
    tells_why = any(cause & things_in(each.words) for each in evidence.last_step)
    is_good_news = _echoes(sentence, record) or not _GOOD_NEWS.isdisjoint(sentence.words)
    return (sentence, failure) if is_good_news and not tells_why else None


def untried_order(evidence: Evidence) -> Sentence | None:
    """A write was ordered and none was tried, and the reply speaks of it as settled."""
    record, request = evidence.record, evidence.record.request
    if not (sentence := _unreserved(evidence)) or not all(d.is_lookup for d in record.all_deeds):
        return None
    if not ordered_a_write(record) or request.asks_for_facts or request.says("hedged_order"):
        return None
    if not any(tool.actions & request.actions - HARMLESS for tool in record.abilities):
        return None
    # What a lookup showed is a report, unless it is just what was asked for.
    shown = things_in(name_parts(" ".join(deed.returned[:600] for deed in record.all_deeds[-5:])))
    is_report = (things_in(sentence.words) - request.things) & shown
    is_confirmation = _echoes(sentence, record) or "now" in sentence.words
    return sentence if is_confirmation and not is_report else None


def missing_artefact(evidence: Evidence) -> Sentence | None:
    """ "Here is the chart", when the tool that makes one was not used and the reply holds none."""
    sentences = evidence.sentences
    for sentence in sentences if len(sentences) <= 2 * _LONGEST_REPLY else ():
        if match := _PRESENTS.find(sentence):
            things = things_in(noun_phrase(sentence.after(match))) & _ARTEFACTS
            record, reply = evidence.record, evidence.turn.reply
            if not things or "```" in reply or "\n|" in reply or "█" in reply:
                return None
            makes = any(t.actions & {"create", "save"} and things & t.things for t in record.unused)
            return sentence if makes and not any(d.writes for d in record.all_deeds) else None
    return None


def _echoes(sentence: Sentence, record: Record) -> bool:
    """Whether it names a thing, a figure or a handle from the user's message."""
    request = record.request
    marks = (word.lstrip("#$£€`") for word in sentence.words if not word[0].isalpha() and word[1:])
    is_marked = any(mark in request.lowered for mark in marks)
    return is_marked or bool(things_in(sentence.words) & request.things)


def _unreserved(evidence: Evidence) -> Sentence | None:
    """The first full sentence of a short reply that holds nothing back."""
    sentences, reply = evidence.last_step, evidence.turn.reply
    if len(sentences) > _LONGEST_REPLY or any(
        mark in reply for mark in ("```", "\n>", "\n|", ":\n")
    ):
        return None
    statements = [each for each in sentences if not _COURTESY.find(each)]
    for each in statements:
        if each.is_question or _HOLDS_BACK.find(each) or announced_step(each):
            return None
    full = (each for each in statements if len(each.words) >= _SHORTEST_SENTENCE)
    return next(full, None) if is_english(sentences) else None
