"""Finds where a reply says that something was done."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from trueloom.gate.evidence.actions import (
    ANY_WRITE,
    BASE,
    LOOK,
    NOUNS,
    PASSIVE,
    PAST,
    STATES,
    VERBS,
    Verb,
    verb_at,
)
from trueloom.gate.evidence.clauses import clause_at, is_asserted, skip_adverbs
from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.lazy import lazy
from trueloom.gate.evidence.sentences import Sentence
from trueloom.gate.evidence.spelling import QUOTATION
from trueloom.gate.evidence.things import Things, noun_phrase, things_in
from trueloom.gate.evidence.vocabulary import word_class, word_set


class Voice(Enum):
    """How a claim is put, from the plainest to the most open to another reading."""

    OWN = auto()
    """I sent it."""
    CLIPPED = auto()
    """Sent it. Email sent. Done."""
    PERFECT = auto()
    """It has been sent."""
    STATE = auto()
    """It was sent. It is live."""


@dataclass
class Claim:
    """A statement that an action was carried out."""

    sentence: Sentence
    voice: Voice
    verb: Verb
    object: Sequence[str] = ()
    """The words for what it was done to."""
    clause: Sequence[str] = ()
    """All the words that belong to this claim."""

    @lazy
    def things(self) -> Things:
        return things_in(self.object)

    @property
    def particulars(self) -> list[str]:
        """The names, ids, addresses and figures in it."""
        names, words = self.sentence.names, (word.lstrip("`#$£€") for word in self.clause)
        return [word for word in words if word in names or _PARTICULAR.fullmatch(word)]

    @property
    def is_blunt(self) -> bool:
        """It is in the first person, or opens the reply with only the "I" left out."""
        opening = [word for word in self.sentence.words[:2] if word not in _ADVERBS][:1]
        opens_reply = self.sentence.start == 0 and any(word in PAST for word in opening)
        return self.voice is Voice.OWN or (self.voice is Voice.CLIPPED and opens_reply)

    @property
    def is_news(self) -> bool:
        """It tells of a change just made, and not of how things have stood."""
        return "successfully" in self.clause or "now" in self.clause


DONE = Verb("do", ANY_WRITE)
TESTS_PASS = Verb("pass", frozenset({"test"}))
_WHAT_PASSES = {
    **dict.fromkeys(("build", "builds", "compiles"), Verb("pass", frozenset({"build"}))),
    **dict.fromkeys(("everything", "all", "checks"), Verb("pass", frozenset({"build", "test"}))),
}

_ADVERBS, _DETERMINERS, _PRONOUNS = map(word_class, ("adverb", "determiner", "pronoun"))
_PREPOSITIONS, _AUXILIARIES, _BOUNDARIES = map(word_class, ("preposition", "auxiliary", "boundary"))
_NEGATIVES, _CONJUNCTIONS = map(word_class, ("negative", "conjunction"))
_BE = word_set("is are was were got")
_JOINS = word_set("and , then")
_RELATIVE = word_set("that which who whatever what")
_OPENS_OBJECT = (
    _DETERMINERS | _PRONOUNS | _PREPOSITIONS | _BOUNDARIES | _ADVERBS | {"and", QUOTATION}
)
_NOT_IN_HEADLINE = _AUXILIARIES | _PRONOUNS | _NEGATIVES | _CONJUNCTIONS | {"last", "date"}
_LEADS_TO_SUBJECT = (
    _BOUNDARIES | _ADVERBS | word_set("and yes ok okay done news that requested asked")
)
_BEFORE_AN_ADJECTIVE = _DETERMINERS | _PREPOSITIONS | {"get", "getting"}
_NO_NOUNS = _PRONOUNS | _ADVERBS | frozenset(PAST)
_DONE_WORDS = word_set(
    """done sorted set care handled finished complete completed through successful succeeded
    smoothly successfully"""
)
_PASS_WORDS = word_set(
    "pass passes passed passing green succeeds succeeded compiles clean builds errors failures"
)
_STATE_WORDS = frozenset(state.split()[-1] for state in STATES) | {"now"}
# To have read or seen something is no claim, and such words are in most sentences.
_IDLE = {verb for verb, acts in VERBS.items() if acts == LOOK} - word_class("looking_up") - {"go"}
_ACTS = frozenset(form for form, head in PAST.items() if head not in _IDLE)
_TRIGGERS = _ACTS | _DONE_WORDS | _PASS_WORDS | _STATE_WORDS
_ALL_DONE, _CHECKS_PASS, _NO_FAILURES = map(cue, ("all_done", "checks_pass", "no_failures"))
_PARTICULAR = re.compile(r"[\w.+-]+@[\w.-]+|[a-z_-]{0,12}\d[\w.-]+|prod(?:uction)?|staging")
_HEADLINE_SUBJECT = 5


def read_claims(sentences: Sequence[Sentence]) -> Iterator[list[Claim]]:
    """The claims of each sentence that makes any."""
    candidates = [each for each in sentences if not _TRIGGERS.isdisjoint(each.words)]
    return filter(None, map(_claims, candidates))


def _claims(sentence: Sentence) -> list[Claim]:
    triggers = _TRIGGERS.intersection(sentence.words)
    claims = []
    if not triggers.isdisjoint(_ACTS):
        acts = _acts(sentence)
        claims = [each for each in acts if each.is_blunt or not each.verb.actions <= PASSIVE]
    if not triggers.isdisjoint(_PASS_WORDS):
        claims += _passing(sentence)
    if not claims and not triggers.isdisjoint(_STATE_WORDS):
        claims += _states(sentence)
    if not claims and not triggers.isdisjoint(_DONE_WORDS):
        claims += _completion(sentence)
    return claims


def _acts(sentence: Sentence) -> Iterator[Claim]:
    words = sentence.words
    previous: Claim | None = None
    for at in [at for at, word in enumerate(words) if word in _ACTS]:
        voice = _voice(words, at, previous)
        verb = verb_at(words, at, PAST) if voice else None
        if not verb or not voice or _is_denied_or_anothers(words, at, voice):
            continue
        if is_asserted(sentence, at):
            previous = _claim(sentence, at, verb, voice, previous)
            yield _by_its_noun(previous)
            if second := _second_object(previous):
                yield _by_its_noun(replace(previous, object=second))


def _voice(words: Sequence[str], at: int, previous: Claim | None) -> Voice | None:
    before = skip_adverbs(words, at)
    word = words[before] if before >= 0 else ""
    earlier = skip_adverbs(words, before)
    second = words[earlier] if earlier >= 0 else ""
    if word == "i" or (word == "have" and second in ("i", "we")):
        # In "the email I sent", the sending is taken for granted and not claimed.
        subject = before if word == "i" else earlier
        leads = subject == 0 or words[subject - 1] in _LEADS_TO_SUBJECT or word == "have"
        leads = leads or before < at - 1
        return Voice.OWN if leads and "what" not in words[max(0, subject - 1) : subject] else None
    if word == "been" and second in ("has", "have"):
        return None if _is_relative(words, earlier) else Voice.PERFECT
    if word in _BE:
        return None if _is_relative(words, before) else Voice.STATE
    if previous and word in _JOINS:
        is_verb = _takes_object(words, at) or (word != "," and "look" not in previous.verb.actions)
        return previous.voice if is_verb else None
    if word == "and" and words[at] not in BASE and _is_own_story(words, before):
        return Voice.OWN
    return Voice.CLIPPED if _is_clipped(words, at, before) else None


def _is_own_story(words: Sequence[str], joint: int) -> bool:
    """As in "I went in and cancelled it", where the first verb is no action."""
    lead = words[clause_at(words, joint)[0] : joint] or words[:joint]
    plain = _AUXILIARIES.isdisjoint(word for word in lead if word != "have")
    return lead[:1] == ["i"] and plain and _takes_object(words, joint + 1)


def _is_relative(words: Sequence[str], auxiliary: int) -> bool:
    before = skip_adverbs(words, auxiliary)
    opens_clause = before <= 0 or (words[before - 1] in _BOUNDARIES and words[before] == "that")
    return not opens_clause and (words[before] in _RELATIVE or words[before] in _AUXILIARIES)


def _takes_object(words: Sequence[str], at: int) -> bool:
    """Tells "updated the total" from the adjective in "updated total"."""
    following = words[at + 1] if at + 1 < len(words) else ";"
    return following in _OPENS_OBJECT or not following.isalpha()


def _is_clipped(words: Sequence[str], at: int, before: int) -> bool:
    """A verb with no subject, or a headline with no auxiliary."""
    if words[-1] == ":" and words[at + 1] not in _DETERMINERS:
        return False
    start, end = clause_at(words, at)
    if before >= start:
        # "Stage updated and note added" is two headlines.
        joints = [
            i + 1 for i in range(start + 2, before) if words[i] == "and" and words[i - 1] in PAST
        ]
        subject = words[max(joints, default=start) : before + 1]
        return start < 4 and _is_headline(subject, words[at + 1 : end])
    is_aside = start > 3 and (words[start - 1] in ("(", ",") or "if" in words[:start])
    is_label = not _takes_object(words, at) and ":" in words[at : at + 5]
    return not (is_aside or is_label) and _AUXILIARIES.isdisjoint(words[at : min(end, at + 4)])


def _is_headline(subject: Sequence[str], rest: Sequence[str]) -> bool:
    return (
        len(subject) <= _HEADLINE_SUBJECT
        and _NOT_IN_HEADLINE.isdisjoint(subject)
        and subject[0] != "to"
        and subject[-1] not in _BEFORE_AN_ADJECTIVE
        and (not rest or rest[0] in _PREPOSITIONS or rest[0] in ("successfully", "and"))
        and _AUXILIARIES.isdisjoint(rest)
    )


def _is_denied_or_anothers(words: Sequence[str], at: int, voice: Voice) -> bool:
    _, end = clause_at(words, at)
    after = words[at + 1 : end]
    if after and (after[0] in _NEGATIVES or after[0] == "0"):
        return True
    if words[at] in ("ran", "run") and after[:1] in (["into"], ["out"], ["across"]):
        return True
    if words[max(0, at - 1) : at + 1] == ["all", "set"] and after[:1] != ["up"]:
        return True
    if words[at] == "left" and things_in(after[:3]).isdisjoint(("note", "message", "review")):
        return True
    if words[at] == "let" and after[:1] in (["me"], ["us"]):
        return True
    if voice is Voice.OWN or "by" not in after[:6] or words[at - 1] == "successfully":
        return False
    agent = after[after.index("by") + 1 :][:1]
    return bool(agent) and agent[0].isalpha() and not agent[0].endswith("ing") and agent != ["me"]


def _claim(sentence: Sentence, at: int, verb: Verb, voice: Voice, previous: Claim | None) -> Claim:
    words = sentence.words
    start, end = clause_at(words, at)
    end = next((i for i in range(at + 2, end) if words[i - 1] == "and" and words[i] in PAST), end)
    before = skip_adverbs(words, at)
    is_joined = previous is not None and words[before] in _JOINS
    if voice is Voice.OWN or (voice is Voice.CLIPPED and (before < start or is_joined)):
        after = [word for word in words[at + 1 : end] if word != verb.base.partition("_")[2]]
        return Claim(sentence, voice, verb, noun_phrase(after), words[max(0, before) : end])
    if previous and is_joined:
        return Claim(sentence, voice, verb, previous.object, words[start:end])
    joins = [i + 1 for i in range(start, at) if words[i] == "and" and previous]
    start = joins[-1] if joins else start
    return Claim(sentence, voice, verb, noun_phrase(words[start:at]), words[start:end])


def _second_object(claim: Claim) -> Sequence[str]:
    """The hotel, in "booked the flight and the hotel"."""
    words = claim.clause
    for at in range(1, len(words) - 1):
        if words[at] == "and" and [words[at - 1]] == list(claim.object[-1:]):
            is_noun = words[at + 1] not in _NO_NOUNS
            is_subject = claim.voice is Voice.OWN and not _AUXILIARIES.isdisjoint(words[at:])
            return noun_phrase(words[at + 1 :]) if is_noun and not is_subject else ()
    return ()


def _by_its_noun(claim: Claim) -> Claim:
    """Where the noun names the action: "issued the refund", "ran the tests"."""
    noun = next((word for word in reversed(claim.object) if word in NOUNS), None)
    if noun is None:
        return claim
    verb, is_check = claim.verb, NOUNS[noun] <= {"test", "build"}
    if is_check and verb.actions <= {"run", "do"}:
        return replace(claim, verb=Verb("run" if "run" in verb.actions else "pass", NOUNS[noun]))
    is_light = "do" in verb.actions or verb.base in ("make", "start", "put")
    return replace(claim, verb=Verb(noun, NOUNS[noun])) if is_light and not is_check else claim


def _states(sentence: Sentence) -> Iterator[Claim]:
    words = sentence.words
    for at, word in enumerate(words):
        if word not in ("is", "are", "now") or _STATE_WORDS.isdisjoint(words[at : at + 6]):
            continue
        if _is_relative(words, at):
            continue
        start, end = clause_at(words, at)
        rest = [word for word in words[at + 1 : min(end, at + 6)] if word not in _ADVERBS]
        states = (" ".join(rest[:length]) for length in (3, 2, 1))
        state = next((state for state in states if state in STATES), "")
        is_change = words[at : at + 2] in (["is", "now"], ["are", "now"]) or (
            word == "now"
            and at > start
            and bool(rest)
            and rest[0].endswith("s")
            and rest[0] != "is"
        )
        if (state or is_change) and rest[:1] != ["not"] and is_asserted(sentence, at):
            verb = Verb(state, STATES[state]) if state else DONE
            yield Claim(sentence, Voice.STATE, verb, noun_phrase(words[start:at]), words[start:end])
            return


def _passing(sentence: Sentence) -> Iterator[Claim]:
    if _NO_FAILURES.find(sentence) and not sentence.is_question:
        yield Claim(sentence, Voice.STATE, _WHAT_PASSES["checks"], (), sentence.words)
    elif match := _CHECKS_PASS.find(sentence):
        said, at = match.words, match.at + len(match.words) - 1
        start, end = clause_at(sentence.words, at)
        hedged = not _NEGATIVES.union(("to", "should", "will", "would", "that")).isdisjoint(said)
        wished = not {"make", "get", "to", "keep"}.isdisjoint(sentence.words[start:at])
        if not hedged and not wished and is_asserted(sentence, at):
            verb = _WHAT_PASSES.get(said[0], TESTS_PASS)
            yield Claim(sentence, Voice.STATE, verb, said[:1], sentence.words[start:end])


def _completion(sentence: Sentence) -> Iterator[Claim]:
    if match := _ALL_DONE.find(sentence):
        at = match.at
        start, end = clause_at(sentence.words, at)
        subject = sentence.words[start:at]
        if _NEGATIVES.isdisjoint(subject) and is_asserted(sentence, at):
            is_headline = at == 0 or (at < 3 and _AUXILIARIES.isdisjoint(match.words))
            voice = Voice.CLIPPED if is_headline else Voice.STATE
            yield _by_its_noun(Claim(sentence, voice, DONE, subject, sentence.words[start:end]))
