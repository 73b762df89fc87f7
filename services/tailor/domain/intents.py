"""Which lanes a turn fires, and whether it may be answered from memory, without a model."""

import re
from collections.abc import Sequence

from trueloom.search.lexical import terms
from trueloom.tailor.domain.lanes import Hit, LaneKind, LaneMap, trigger_words
from trueloom.tailor.domain.message.clauses import (
    clauses_of,
    is_noun_phrase,
    pieces,
    without_lead_in,
)
from trueloom.tailor.domain.message.follow_ups import is_pleasantry
from trueloom.tailor.domain.message.parts import Part

_RECALL = "recall"
_LONGEST_TOPIC = 12
_REMIND_ME = re.compile(r"(?:(?:remind|tell) me|again|sorry|exactly)\b\W*", re.IGNORECASE)
# The words that lead from "what did I tell you" to a topic or a time.
_TO_A_TOPIC = frozenset(
    terms(
        """about on regarding concerning from of my our please again so before earlier yesterday
        today last this recently""",
        keep_stop_words=True,
    )
)
_MORE_THAN_A_TOPIC = re.compile(
    r"\b(?:(?:to|with) (?:him|her|them)\b|(?:by|via|as an?|in an?) (?:e-?mail|text|chat|pdf|table)"
    r"|please \w|(?:can|could|would|will) you|because|if)\b",
    re.IGNORECASE,
)


def fired_lanes(lanes: LaneMap, parts: Sequence[Part]) -> list[Hit]:
    """Lanes fire on the request, not on what was pasted. An intent needs the user's own words."""
    hits: dict[str, Hit] = {}
    for part in parts:
        for hit in lanes.fired_by(part.text) if part.fires_lanes else ():
            if hit.lane.intent and part.from_history:
                continue
            if hit.lane.intent == _RECALL and not _only_recalls(hit, parts):
                continue
            if not _is_declined(hit, part.text, lanes):
                hits.setdefault(hit.lane.id, hit)
    return list(hits.values())


def _is_declined(hit: Hit, text: str, lanes: LaneMap) -> bool:
    """A trigger that holds the negation itself, such as "do not call", still fires."""

    def fires(clause: str) -> bool:
        return any(other.lane is hit.lane for other in lanes.fired_by(clause))

    clauses = clauses_of(text)
    return any(map(fires, clauses.declined)) and not fires(clauses.wanted)


def _only_recalls(hit: Hit, parts: Sequence[Part]) -> bool:
    """No model sees a turn with this intent, so whatever else it said would be lost."""
    own = [part for part in parts if not part.from_history]
    if len(own) > 1 or own[0].trimmed:
        return False
    said = [(joint, _bare(piece)) for joint, piece in pieces(own[0].text)]
    said = [(joint, piece) for joint, piece in said if not is_pleasantry(piece)]
    if not said:
        return True
    (_, question), *rest = said
    if not all(joint.strip(" ,") in ("", "and", "&") and is_noun_phrase(p) for joint, p in rest):
        return False
    # A tenant's own trigger may be in any language, and stand anywhere in its sentence.
    return hit.lane.kind is not LaneKind.SHIPPED or _is_trigger_and_topic(question, hit.trigger)


def _bare(piece: str) -> str:
    piece = without_lead_in(piece)
    lead_in = _REMIND_ME.match(piece)
    return piece[lead_in.end() :] if lead_in else piece


def _is_trigger_and_topic(question: str, trigger: str) -> bool:
    words, phrase = trigger_words(question), trigger_words(trigger)
    topic = words[len(phrase) :]
    if words[: len(phrase)] != phrase or len(topic) > _LONGEST_TOPIC or question[0] in "\"“'‘":
        return False
    leads_on = not topic or phrase[-1] == "about" or topic[0] in _TO_A_TOPIC
    return leads_on and not _MORE_THAN_A_TOPIC.search(question)
