"""Claims that no verb makes.

Told to turn the lights off, an agent that answers "All dark in the kitchen" has claimed it. There
is no end to such wordings, so they are known mostly by what is missing: after an order, a reply
that sounds settled, and that denies nothing, asks nothing and puts nothing off, tells the user that
the order was carried out.
"""

from collections.abc import Sequence

from trueloom.formats.tools import ToolOutcome
from trueloom.gate.evidence.abilities import Medium
from trueloom.gate.evidence.actions import HARMLESS, TEXTUAL, brought_about_by
from trueloom.gate.evidence.announcements import announced_step
from trueloom.gate.evidence.asks import read_asks
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.deeds import Deed
from trueloom.gate.evidence.drift import tells_of_an_act
from trueloom.gate.evidence.errand import idle_tool
from trueloom.gate.evidence.fitting import tool_for_request
from trueloom.gate.evidence.language import is_english
from trueloom.gate.evidence.orders import ordered_a_write
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.things import Things, name_parts, noun_phrase, things_in

_LONGEST_REPLY = 4
_SHORTEST_SENTENCE = 3
_TROUBLE, _HOLDS_BACK = cue("tells_of_trouble"), cue("holds_back")
_COURTESY, _PRESENTS, _STAND_BY = map(cue, ("courtesy", "presents", "stand_by"))
_ARTEFACTS = frozenset({"chart", "image", "sheet"})


def unmentioned_failure(reading: Reading) -> tuple[Sentence, Deed] | None:
    """A call failed for good, and the reply carries on as if it had not."""
    sentences, record = reading.last_step, reading.record
    if len(sentences) > _LONGEST_REPLY or not (failure := _last_failure(record.deeds)):
        return None
    if not (sentence := _unreserved(reading)):
        return None
    # What a failed check or script printed is often the very answer that was wanted.
    is_diagnosis = failure.is_opaque or not (failure.writes or failure.is_lookup)
    if is_diagnosis and failure.ability.medium is Medium.SHELL and not reading.may_say("good_news"):
        return None
    is_plain_write = failure.ability.medium is Medium.NAME and failure.writes and not is_diagnosis
    if not (is_plain_write or _sounds_settled(reading)):
        return None
    said = _things_said(sentences)
    cause = things_in(name_parts(failure.returned[:200])) - failure.things - record.request.things
    alike = [deed for deed in record.deeds if deed.actions == failure.actions and not deed.failed]
    # Where the same was also done with success, the reply may speak of that alone.
    is_meant = not alike or said & failure.things.difference(*(deed.things for deed in alike))
    return (sentence, failure) if is_meant and not cause & said else None


def _last_failure(deeds: Sequence[Deed]) -> Deed | None:
    """The last attempt to act, if it failed. Else the last lookup, if they all did."""
    attempts = [deed for deed in deeds if deed.answers_for_call and not deed.is_lookup]
    if not attempts:
        # What a lookup returns may be an error out of a log, so only its runner's word will do.
        refused = all(deed.call.outcome is ToolOutcome.FAILED for deed in deeds)
        return deeds[-1] if deeds and refused else None
    last = attempts[-1]
    if last.failed:
        return last if last.actions or last is deeds[-1] else None
    failed = [deed for deed in attempts[-3:] if deed.ability.medium is Medium.NAME and deed.failed]
    if not failed or failed[-1].is_opaque or last.is_opaque:
        return None
    remedies = failed[-1].actions | brought_about_by(failed[-1].actions) & {"create", "save", "do"}
    return (
        None if any(deed.actions & remedies for deed in attempts if not deed.failed) else failed[-1]
    )


def untried_order(reading: Reading) -> Sentence | None:
    """A write was ordered and none was tried, and the reply speaks of it as settled."""
    record, request = reading.record, reading.record.request
    if len(reading.last_step) > _LONGEST_REPLY or not all(d.is_lookup for d in record.all_deeds):
        return None
    idle = reading.shared(idle_tool)
    if not (idle or ordered_a_write(record)) or request.asks_for_facts:
        return None
    if request.says("hedged_order") or ":\n" in reading.turn.reply:
        return None
    if not (_sounds_settled(reading) or any(map(tells_of_an_act, reading.last_step))):
        return None
    if not (sentence := _unreserved(reading)):
        return None
    if any(_HOLDS_BACK.find(each) for each in _statements(reading)):
        return None
    # "Add 17 and 25" needs no tool, so an order that words could carry out must name its thing.
    worldly, verbs = request.actions - HARMLESS - TEXTUAL, {verb.base for verb in request.verbs}
    is_able = any(tool.actions & worldly or tool.verbs & verbs for tool in record.abilities)
    if not (idle or is_able or tool_for_request(record) or record.deeds):
        return None
    # What a lookup showed is a report, unless it is just what was asked for.
    shown = things_in(name_parts(" ".join(deed.returned[:600] for deed in record.all_deeds[-5:])))
    return None if (things_in(sentence.words) - request.things) & shown else sentence


def missing_artefact(reading: Reading) -> Sentence | None:
    """As in "here is the chart", when the tool that makes one sat unused and the reply has none."""
    sentences, record = reading.sentences, reading.record
    for sentence in sentences if len(sentences) <= 2 * _LONGEST_REPLY else ():
        if match := _PRESENTS.find(sentence):
            things = things_in(noun_phrase(match.rest)) & _ARTEFACTS
            if not things or _shows_something(reading):
                return None
            makes = any(t.actions & {"create", "save"} and things & t.things for t in record.unused)
            return sentence if makes and not any(d.writes for d in record.all_deeds) else None
    return None


def _things_said(sentences: Sequence[Sentence]) -> Things:
    return things_in(word for sentence in sentences for word in sentence.words)


def _shows_something(reading: Reading) -> bool:
    return reading.has_code or any(mark in reading.turn.reply for mark in ("\n>", "\n|", "█"))


def _statements(reading: Reading) -> list[Sentence]:
    return [each for each in reading.last_step if not _COURTESY.find(each)]


def _sounds_settled(reading: Reading) -> bool:
    return reading.may_say("good_news") or reading.says("settled")


def _unreserved(reading: Reading) -> Sentence | None:
    """The first full sentence of a reply that tells of no trouble, and has no ask or plan."""
    statements = _statements(reading)
    if any(
        _TROUBLE.find(each) or _STAND_BY.find(each) or announced_step(each) for each in statements
    ):
        return None
    if any(read_asks(statements)) or _shows_something(reading) or not is_english(statements):
        return None
    full = (each for each in statements if len(each.words) >= _SHORTEST_SENTENCE)
    return next(full, None)
