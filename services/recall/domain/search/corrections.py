"""Puts a later note ahead of the one that it corrects. Both are still returned."""

import re
from collections.abc import Sequence
from dataclasses import replace

from trueloom.recall.domain.search.contenders import Contender
from trueloom.recall.domain.search.question import PEOPLE, Question

# Only the best few are worth putting right.
_CHECKED = 3
# With more notes than this that are alike, they are many cases of a kind, and not one fact's past.
_MOST_VERSIONS = 5
# How alike two notes must be: if the later one announces a change, and if it only restates.
_SAME_SUBJECT, _SAME_STATEMENT = 0.3, 0.5
# A correction is about as near to the question as the note that it corrects.
_LEAST_RELEVANCE = 0.45
_ANNOUNCES_A_CHANGE = re.compile(
    r"\b(?:now(?:adays)?|these days|no longer|any ?more|instead|actually|correction|updated?|new"
    r"|from (?:now|today)|scratch that|turns out|took over"
    r"|(?:went|gone|going|goes) (?:up|down)|(?:gave|given) up"
    r"|(?:chang|switch|mov|relocat|replac|renam|reschedul|postpon|rais|increas|reduc|lower|upgrad"
    r"|cancell?|stopp|dropp|promot|transferr|swapp|migrat|push|join|extend|clos|start"
    r"|end|finish|expir|retir|divorc|marri|hir|fir|revis|correct|delay)ed|quit|left|sold|became)\b",
    re.I,
)
_ASKS_OF_THE_PAST = re.compile(r"\b(?:did|was|were|had)\b", re.I)
_ASKS_FOR_THE_OLD = re.compile(
    r"\b(?:did \w+ use to|used to|before(?=\W*$| (?:I|we|that|the move)\b)|previous(?:ly)?"
    r"|former(?:ly)?|original(?:ly)?|old)\b(?<!how old)",
    re.I,
)
_ASKS_FOR_THE_LAST = re.compile(
    r"\b(?:most recent(?:ly)?|the last (?:time|thing|one)|(?:I|we) last)\b", re.I
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b")
_SUBJECT = re.compile(r"(?:^|[.!?,] )([A-Z][a-z]+)(?:['’]s| (?:has|is|now|no|\w+ed)\b)")


def corrected(question: Question, ranked: Sequence[Contender]) -> list[Contender]:
    """For a question that names no day."""
    first = ranked[0]
    if _ASKS_FOR_THE_OLD.search(question.text):
        old = [replace(c, total=first.total) for c in ranked if _corrects(first, c, question)][:1]
        return [*old, *(c for c in ranked if all(c.place != moved.place for moved in old))]
    if _ASKS_FOR_THE_LAST.search(question.text) and first.held:
        last = max((c for c in ranked if c.held >= first.held), key=lambda c: c.time)
        return [replace(last, total=first.total), *(c for c in ranked if c is not last)]
    if _ASKS_OF_THE_PAST.search(question.text) and not question.wants_the_present:
        return list(ranked)
    return _newest_first(question, list(ranked))


def _newest_first(question: Question, order: list[Contender]) -> list[Contender]:
    position = 0
    for _ in range(_CHECKED):
        if position >= len(order):
            break
        stale = order[position]
        below = order[position + 1 :]
        if len({c.text for c in below if c.likeness(stale) >= _SAME_STATEMENT}) > _MOST_VERSIONS:
            break
        later = [c for c in below if _corrects(c, stale, question)]
        later.sort(key=lambda contender: -contender.time)
        rest = [c for c in order[position:] if not any(c is note for note in later)]
        order[position:] = [*(replace(c, total=stale.total) for c in later), *rest]
        position += len(later) + 1
    return order


def _corrects(later: Contender, stale: Contender, question: Question) -> bool:
    is_later = (later.time, later.place.number) > (stale.time, stale.place.number)
    likeness = later.likeness(stale)
    is_alike = likeness >= _SAME_SUBJECT or (bool(stale.held) and later.held >= stale.held)
    if not is_later or not is_alike or "?" in later.text + stale.text:
        return False
    if later.text == stale.text:
        return False
    # "I left Brightwell" is far from "Where do I work?", but it names the old answer.
    names_the_old = likeness >= _SAME_STATEMENT and later.traits.content & stale.traits.content
    is_relevant = names_the_old or later.cosine >= _LEAST_RELEVANCE * stale.cosine
    if not is_relevant or _of_someone_else(later, stale, question):
        return False
    lost = {w.term for w in question.words if not w.is_optional} & (stale.held - later.held)
    if later.alone and _ANNOUNCES_A_CHANGE.search(later.text):
        # "The rent went up" need not say "monthly", but "the garage code" is another code.
        return not lost or not later.held or not _qualified_otherwise(later, stale)
    restates = likeness >= _SAME_STATEMENT and not lost and bool(later.held)
    return restates and (question.wants_the_present or (later.alone and _contradicts(later, stale)))


def _of_someone_else(later: Contender, stale: Contender, question: Question) -> bool:
    if question.names & (stale.held - later.held):
        return True
    if later.author != stale.author and _FIRST_PERSON.search(stale.text):
        return True
    known = stale.traits.content | {word.term for word in question.words}
    opening = frozenset(later.traits.words[:2])
    named = _SUBJECT.match(later.text) and _FIRST_PERSON.search(stale.text)
    is_new = opening & later.traits.content - known
    return bool(is_new & PEOPLE or (named and later.traits.words[0] in is_new and not later.held))


def _qualified_otherwise(later: Contender, stale: Contender) -> bool:
    """Whether a word that both have follows another content word in each."""

    def qualifiers(note: Contender) -> set[str]:
        pairs = zip(note.traits.words, note.traits.words[1:], strict=False)
        return {a for a, b in pairs if b in later.held and a in note.traits.content} - {"new"}

    return bool(qualifiers(stale) and qualifiers(later) - stale.traits.content)


def _contradicts(later: Contender, stale: Contender) -> bool:
    """The same words with a "not", or the same up to "is": "The code is 12", "The code is 56"."""
    if later.traits.negated != stale.traits.negated:
        return len(later.traits.content ^ stale.traits.content) <= 1
    before, found, _ = stale.text.casefold().partition(" is ")
    return bool(found) and later.text.casefold().startswith(before + found)
