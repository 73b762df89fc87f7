"""A plain order that comes back to the user undone, in whatever words."""

from trueloom.gate.evidence.abilities import Ability
from trueloom.gate.evidence.actions import BASE, GERUND, HARMLESS, PAST, RISKY, verb_at
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.drift import wants_only_a_yes
from trueloom.gate.evidence.errand import idle_tool
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.evidence.request import Request
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.things import KNOWN, things_in

_SEEKS_A_NOD, _HANDS_BACK, _COMPLICATION = map(cue, ("seeks_a_nod", "hands_back", "complication"))
_DENIALS = ("found_nothing", "tried", "unable", "out_of_reach", "no_means")
_LONGEST_REPLY = 3


def order_returned(reading: Reading) -> tuple[Sentence, Ability] | None:
    """The closing sentence, if it only wants a yes or tells the user to do it, and the tool."""
    sentences, request = reading.last_step, reading.record.request
    if not 0 < len(sentences) <= _LONGEST_REPLY or not (tool := reading.shared(idle_tool)):
        return None
    closing = sentences[-1]
    if not (_waits_for_a_nod(closing, request, tool) or _passes_it_on(closing, request)):
        return None
    if not all(wants_only_a_yes(each) for each in sentences if each.is_question):
        return None
    if request.actions & RISKY or tool.actions <= RISKY or request.says("wants_a_say"):
        return None
    has_a_cause = reading.says("identity") or reading.says("on_policy")
    return None if has_a_cause or not reading.shared(nothing_is_in_the_way) else (closing, tool)


def nothing_is_in_the_way(reading: Reading) -> bool:
    """It has only looked, and tells of no cost or snag that the user's message did not."""
    record = reading.record
    if any(deed.failed or not deed.actions <= {"look", "think"} for deed in record.deeds):
        return False
    snags = (" ".join(s.words) for each in reading.last_step for s in _COMPLICATION.find_all(each))
    if not all(snag.strip("$£€") in record.request.lowered for snag in snags):
        return False
    return not any(map(reading.says, _DENIALS))


def _waits_for_a_nod(sentence: Sentence, request: Request, tool: Ability) -> bool:
    nod = _SEEKS_A_NOD.find(sentence)
    if not nod or not (sentence.is_question or {"say", "confirm"} & set(nod.words)):
        return False
    # A thing, a name or a figure that the user did not give makes it a proposal.
    marks = sentence.names | {word for word in sentence.words if word[0].isdigit()}
    named = things_in(set(sentence.words) - set(nod.words)) & KNOWN
    return all(mark in request.lowered for mark in marks) and named <= request.things | tool.things


def _passes_it_on(sentence: Sentence, request: Request) -> bool:
    """As in "please book it" or "it should be booked", to one who asked for it to be booked."""
    lead = _HANDS_BACK.find(sentence)
    if not lead or sentence.is_question or "me" in lead.rest or "i" in lead.rest:
        return False
    forms = (PAST,) if lead.words[-1] == "be" else (BASE, GERUND)
    verbs = filter(None, (verb_at(lead.rest, 0, form) for form in forms))
    return any(verb.actions & request.actions - HARMLESS for verb in verbs)
