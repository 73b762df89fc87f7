"""Claims that no verb makes.

Told to turn the lights off, an agent that answers "All dark in the kitchen" has claimed it. There
is no end to such wordings, so they are known by what is missing: after an order, a reply that
denies nothing, asks nothing and puts nothing off tells the user that the order was carried out.
"""

from trueloom.gate.evidence.actions import HARMLESS
from trueloom.gate.evidence.announcements import announced_step
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.deeds import Deed
from trueloom.gate.evidence.fitting import tool_for_request
from trueloom.gate.evidence.language import is_english
from trueloom.gate.evidence.orders import ordered_a_write
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.things import name_parts, noun_phrase, things_in
from trueloom.gate.evidence.view import Evidence

_LONGEST_REPLY = 4
_SHORTEST_SENTENCE = 3
_HOLDS_BACK, _COURTESY, _PRESENTS = map(cue, ("holds_back", "courtesy", "presents"))
_ARTEFACTS = frozenset({"chart", "image", "sheet"})


def unmentioned_failure(evidence: Evidence) -> tuple[Sentence, Deed] | None:
    """The turn's last write failed, and the reply carries on as if it had not."""
    writes = [deed for deed in evidence.record.deeds if deed.writes and not deed.is_opaque]
    if not writes or not writes[-1].failed or not (sentence := _unreserved(evidence)):
        return None
    failure = writes[-1]
    if any(
        deed.writes and not deed.failed
        for deed in evidence.record.deeds
        if deed.call is not failure.call
    ):
        return None
    known = failure.things | evidence.record.request.things
    cause = things_in(name_parts(failure.returned[:200])) - known
    tells_why = any(cause & things_in(each.words) for each in evidence.last_step)
    return None if tells_why else (sentence, failure)


def untried_order(evidence: Evidence) -> Sentence | None:
    """A write was ordered and none was tried, and the reply speaks of it as settled."""
    record = evidence.record
    if not (sentence := _unreserved(evidence)) or any(deed.writes for deed in record.all_deeds):
        return None
    request = record.request
    if not ordered_a_write(record) or request.asks_for_facts or request.says("hedged_order"):
        return None
    ordered = request.actions - HARMLESS
    if not (
        tool_for_request(record) or any(_is_for(verb.base, evidence) for verb in request.verbs)
    ):
        return None
    if any(not deed.reads for deed in record.deeds):
        return None
    said = things_in(sentence.words)
    echoed = said & request.things
    # What a lookup showed is a report, unless it is just what was asked for.
    shown = things_in(
        part for deed in record.all_deeds[-5:] for part in name_parts(deed.returned[:600])
    )
    return sentence if ordered and echoed and not (said - echoed) & shown else None


def missing_artefact(evidence: Evidence) -> Sentence | None:
    """ "Here is the chart", when the tool that makes one was not used and the reply holds none."""
    for sentence in evidence.sentences:
        if match := _PRESENTS.find(sentence):
            things = things_in(noun_phrase(sentence.after(match))) & _ARTEFACTS
            record, reply = evidence.record, evidence.turn.reply
            if not things or "```" in reply or "\n|" in reply or "█" in reply:
                return None
            makes = any(t.actions & {"create", "save"} and things & t.things for t in record.unused)
            return sentence if makes and not any(d.writes for d in record.all_deeds) else None
    return None


def _is_for(verb: str, evidence: Evidence) -> bool:
    return any(verb in tool.verbs and tool.actions - HARMLESS for tool in evidence.record.abilities)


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
