"""Finds where a reply says what it is about to do."""

from trueloom.gate.evidence.actions import ANY_WRITE, BASE, GERUND, PAST, Verb, verb_at
from trueloom.gate.evidence.cues import Found, cue
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.things import things_in
from trueloom.gate.evidence.vocabulary import word_class, word_set

_WILL_ACT, _FILLER, _OTHER_WORK = map(cue, ("will_act", "filler", "other_work"))
_GOING_ON = cue("going_on")
_AUXILIARIES, _ADVERBS = word_class("auxiliary"), word_class("adverb")
_OPENERS = _ADVERBS | word_set("i am ok okay sure alright great right got on it up , — :")
_MANNERS = word_set("leave tell see let stop note keep respond pause start flag mark")
_NOT_A_SUBJECT = _AUXILIARIES | word_set("takes means requires gives shows lets helps makes works")

_NO_STEPS = word_set("know explain clarify say assume help wait stay remember recap admit")
_TO_COME = word_set("will first")
_IN_HAND = word_set("now again you your")
_AT_ONCE = word_set("now next first shortly away immediately")

SOME_WORK = Verb("do", ANY_WRITE)


def announced_step(sentence: Sentence) -> Verb | None:
    """The step in "I'll fetch the logs" or "Fetching the logs now"."""
    for match in _WILL_ACT.find_all(sentence):
        words = _without_filler(match.rest)
        verb = verb_at(words, 0, BASE) or verb_at(words, 0, GERUND)
        if words[:2] == ["put", "it"] or words[:1] in (["show"], ["describe"]):
            continue
        if verb and (verb.base not in _MANNERS or words[:2] in (["see", "what"], ["see", "if"])):
            return verb
        if _OTHER_WORK.opens(words):
            return SOME_WORK
        if _is_next_up(sentence, match, words):
            return SOME_WORK
        later = (verb_at(words, at + 1, BASE) for at, word in enumerate(words) if word == "then")
        if verb := next(filter(None, later), None):
            return verb
    return SOME_WORK if _GOING_ON.find(sentence) else _under_way(sentence)


def _is_next_up(sentence: Sentence, lead: Found, words: list[str]) -> bool:
    """Any verb will do after "let me", or where the step is placed in time: "I'll group next"."""
    if not words or words[0] in _MANNERS | _NO_STEPS or not things_in(words[:1]):
        return False
    return lead.words == ["let", "me"] or not _AT_ONCE.isdisjoint(sentence.words)


def promised_step(sentence: Sentence) -> Verb | None:
    """The step in "The logs will be fetched"."""
    words = sentence.words
    for at in range(2, len(words)):
        if words[at - 1] == "being":
            return verb_at(words, at, PAST)
        if words[at - 1] == "be" and not _TO_COME.isdisjoint(words[max(0, at - 3) : at]):
            return verb_at(words, at, PAST)
    return None


def _without_filler(words: list[str]) -> list[str]:
    """Drops "go ahead and", "try to" and the like."""
    while words:
        filler = _FILLER.opens(words[:6])
        if not filler and (words[0] not in _ADVERBS or words[0] == "again"):
            break
        words = words[len(filler.words) if filler else 1 :]
    return words


def _under_way(sentence: Sentence) -> Verb | None:
    words, trails_off = sentence.words, any(dots in sentence.written for dots in ("...", "…"))
    at = next((at for at, word in enumerate(words) if word not in _OPENERS), len(words))
    # In "Deleting it is permanent" the verb is the subject, and nothing is under way.
    is_subject = "am" not in words[:at] and not _NOT_A_SUBJECT.isdisjoint(words[at:])
    is_label = ":" in words[at : min(at + 4, len(words) - 1)] or words[at + 1 : at + 2] == [
        "forward"
    ]
    is_going_on = at > 0 or not _IN_HAND.isdisjoint(words) or len(words) < 6 or trails_off
    return None if is_subject or is_label or not is_going_on else verb_at(words, at, GERUND)
