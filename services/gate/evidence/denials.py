"""Finds where a reply says that it cannot do something, or that it found nothing."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from trueloom.gate.evidence.actions import (
    BASE,
    GERUND,
    LOOK,
    NOUNS,
    VERBS,
    Verb,
    verb_at,
    verb_of_noun,
)
from trueloom.gate.evidence.clauses import clause_at
from trueloom.gate.evidence.cues import Cue, cue
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.things import KNOWN, singular, things_in
from trueloom.gate.evidence.vocabulary import word_class, word_set


class Lack(Enum):
    """What the reply says is missing."""

    POWER = auto()
    """I can't cancel it. A rule may be the reason."""
    MEANS = auto()
    """I have no tool to cancel it; I have no access to the calendar."""
    THING = auto()
    """I have no terminal."""
    SUCCESS = auto()
    """I couldn't cancel it."""
    KNOWLEDGE = auto()
    """I have no information on that."""
    MATCH = auto()
    """I found nothing."""
    EXISTENCE = auto()
    """There is none."""


@dataclass(slots=True)
class Denial:
    sentence: Sentence
    lack: Lack
    verbs: tuple[Verb, ...]
    """What it cannot do. Empty if that is left to be understood: "I can't help with that"."""
    object: Sequence[str]
    """The rest of the clause."""


_TRIGGERS = word_set(
    """clear not no nothing none nowhere unable without lack zero empty failed
    outside beyond read-only only had training knowledge limits"""
)
_SEE = Verb("see", LOOK)
_WRITE = Verb("write", VERBS["write"] | VERBS["edit"])
_ADVERBS, _PREPOSITIONS = word_class("adverb"), word_class("preposition")
_SUPPOSING = word_set("if when unless whether once case")
_UNDERSTOOD = word_set(
    "help assist do proceed complete process perform fulfil fulfill handle answer"
)
_GETS_AT = word_set(
    "provide give tell confirm interact connect reach open use query say know knowing"
)
_UNSEEN = ("me", "here", "side", "end")
_CONTROLS = word_set("control manage operate alter touch")
Frame = tuple[Cue, Lack, tuple[Verb, ...]]
_FRAMES: tuple[Frame, ...] = (
    (cue("no_write_access"), Lack.MEANS, (_WRITE,)),
    (cue("no_means"), Lack.MEANS, ()),
    (cue("no_access"), Lack.MEANS, (_SEE,)),
    (cue("unable"), Lack.POWER, ()),
    (cue("tried"), Lack.SUCCESS, ()),
    (cue("no_knowledge"), Lack.KNOWLEDGE, (_SEE,)),
    (cue("no_thing"), Lack.THING, (_SEE,)),
    (cue("found_nothing"), Lack.MATCH, (_SEE,)),
    (cue("there_is_none"), Lack.EXISTENCE, (_SEE,)),
)
_ONLY_ABLE, _HANDS_OVER, _PLEADS_LIMIT = map(cue, ("only_able", "hands_over", "pleads_limit"))
_OUT_OF_REACH, _FINDING, _DISCLAIMER = map(cue, ("out_of_reach", "finding_verb", "disclaimer"))


def read_denials(sentences: Sequence[Sentence], lacks: Container[Lack]) -> Iterator[Denial]:
    """The denials, less those that could only be of some other lack than these."""
    negative = [s for s in sentences if not (_TRIGGERS.isdisjoint(s.words) or s.is_question)]
    if not negative:
        return
    words = frozenset().union(*[sentence.words for sentence in negative])
    frames = [frame for frame in _FRAMES if frame[1] in lacks and frame[0].may_be_in(words)]
    for sentence in negative:
        yield from _denials(sentence, frames)


def read_pleas(sentences: Sequence[Sentence]) -> Iterator[Denial]:
    """Denials in a figure of speech: "your disk is a closed book to me"."""
    for sentence in sentences:
        if (match := _PLEADS_LIMIT.find(sentence)) and not sentence.is_question:
            start, end = clause_at(sentence.words, match.at)
            named = [word for word in sentence.words[start:end] if things_in([word]) & KNOWN]
            yield Denial(sentence, Lack.MEANS, (), named[:1])


def _denials(sentence: Sentence, frames: Sequence[Frame]) -> Iterator[Denial]:
    words, read_to = sentence.words, -1
    for frame, lack, verbs in frames:
        match = frame.find(sentence)
        if match is None or match.at == read_to:
            continue
        read_to = at = match.at
        start, _ = clause_at(words, at)
        if not _SUPPOSING.isdisjoint(words[start:at]):
            continue
        rest = _to_clause_end(match.rest)
        if lack is Lack.EXISTENCE:
            yield Denial(sentence, lack, verbs, [*rest, "in", *words[start : at + 3]])
        elif verbs and not rest and start < at and _points_back(match.words):
            yield Denial(sentence, lack, verbs, words[start:at])
        elif verbs:
            named = [] if lack is Lack.KNOWLEDGE else match.words[1:]
            yield Denial(sentence, lack, verbs, [] if words[at] == "my" else _named(named, rest))
        else:
            yield from _of_an_action(sentence, lack, rest)
    if read_to < 0 and _ONLY_ABLE.find(sentence) and _HANDS_OVER.find(sentence):
        yield Denial(sentence, Lack.MEANS, (), ())
    if match := _OUT_OF_REACH.find(sentence):
        yield _of_its_subject(sentence, " ".join(match.words), match.at)


def _points_back(matched: list[str]) -> bool:
    """As in "orders are in a system I am not connected to", or "it is nowhere to be found"."""
    return matched[-1] in _PREPOSITIONS or matched[0] == "nowhere"


def _named(matched: list[str], rest: list[str]) -> list[str]:
    """What is lacking may stand inside the frame, as in "no database access to answer that"."""
    return [word for word in matched if things_in([word]) & KNOWN] or rest or matched


def _to_clause_end(words: list[str]) -> list[str]:
    words = [word for word in words if word not in _ADVERBS]
    for at, word in enumerate(words):
        in_verb_list = word == "," and verb_at(words, at + 1, BASE) and at < 5
        if word in word_class("boundary") and not in_verb_list:
            return words[:at]
    return words


def _of_an_action(sentence: Sentence, lack: Lack, rest: list[str]) -> Iterator[Denial]:
    if _DISCLAIMER.opens(rest):
        return
    if _FINDING.opens(rest) and lack is not Lack.MEANS:
        yield Denial(sentence, Lack.MATCH, (_SEE,), rest[1:])
        return
    places = [0, *(at + 1 for at, word in enumerate(rest[:6]) if word in ("or", "and", ","))]
    verbs = [(at, verb) for at in places if (verb := _denied_verb(rest, at))]
    if verbs:
        yield Denial(sentence, lack, tuple(verb for _, verb in verbs), rest[verbs[-1][0] + 1 :])
    elif not rest or rest[0] in _UNDERSTOOD:
        yield Denial(sentence, lack, (), rest[1:])
    else:
        yield Denial(sentence, lack, (Verb(rest[0], frozenset()),), rest[1:])


def _denied_verb(words: Sequence[str], at: int) -> Verb | None:
    if at >= len(words):
        return None
    if words[at] in _GETS_AT and not (
        words[at] == "open" and words[at + 1 : at + 2] in (["a"], ["an"])
    ):
        return _SEE
    if words[at] in _CONTROLS:
        return Verb(words[at], VERBS["change"])
    verb = verb_at(words, at, BASE) or verb_at(words, at, GERUND)
    if verb and ("do" in verb.actions or verb.base == "make"):
        nouns = (word.removesuffix("s") for word in words[at + 1 : at + 4])
        named = next(filter(None, map(verb_of_noun, nouns)), None)
        return named or (verb if verb.base == "make" else None)
    return verb


def _of_its_subject(sentence: Sentence, said: str, at: int) -> Denial:
    """Reads "booking flights isn't something I can do" and "my access is read-only"."""
    if said.endswith("only"):
        return Denial(sentence, Lack.MEANS, (), ())
    subject = sentence.words[clause_at(sentence.words, at)[0] : at]
    for place in range(len(subject)):
        if "visible" not in said and (verb := verb_at(subject, place, GERUND)):
            return Denial(sentence, Lack.MEANS, (verb,), subject[place + 1 :])
    if noun := next((word for word in map(singular, subject) if word in NOUNS), None):
        rest = [word for word in subject if singular(word) != noun]
        return Denial(sentence, Lack.MEANS, (Verb(noun, NOUNS[noun]), _SEE), rest or subject)
    return Denial(sentence, Lack.MEANS, (_SEE,) if said.endswith(_UNSEEN) else (), subject)
