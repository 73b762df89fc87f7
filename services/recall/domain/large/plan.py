"""Tells PostgreSQL which passages to look at, and how to score them roughly as `ranking` will."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from trueloom.recall.domain.large import keys
from trueloom.recall.domain.large.excerpt import Excerpt
from trueloom.recall.domain.search import dates, forms, signals, words
from trueloom.recall.domain.search.question import Question
from trueloom.recall.domain.search.ranking import WEIGHTS
from trueloom.search.embedder import Vectors
from trueloom.search.lexical import terms

# About this many passages are read for their words. A text index cannot give its best ones first.
READ_FOR_WORDS = 600
_MOST_WORDS, _MOST_COMBINED = 12, 7
# Combining a key that more passages have would cost more than it saves.
_COMMON_SHARE = 0.1


@dataclass(frozen=True, slots=True)
class Clue:
    """A passage that has any of these keys gains that much."""

    keys: tuple[str, ...]
    weight: float


@dataclass(frozen=True, slots=True)
class Plan:
    direction: Vectors | None
    per_cosine: float
    per_length: float
    words: Sequence[Clue]
    per_best_words: float
    """What the passage with the best words gains by them."""
    rare_word: float
    others: Sequence[Clue]
    wanted: Sequence[Sequence[Clue]]
    """Passages are read for their words if they have every clue of one of these."""


def keys_to_count(excerpt: Excerpt, question: Question) -> set[str]:
    forms_of_words = (f for w in question.words for f in (w.term, *forms.irregular(w.term)))
    return {*forms_of_words, *_date_keys(excerpt, question)}


def roots_to_count(excerpt: Excerpt, question: Question) -> set[str]:
    """Of the words whose relatives `words.spellings_of` will ask for."""
    return {
        forms.root(word.term, english=question.english)
        for word in question.words[:_MOST_WORDS]
        if word.term.isalpha() and not (question.english and excerpt.frequency(word.term))
    }


def make(excerpt: Excerpt, question: Question, vectors: Vectors | None) -> Plan:
    alone, total = not excerpt.is_mostly_dialogue, excerpt.population
    found, names = [], []
    for word in question.words:
        spellings = words.spellings_of(word.term, [excerpt], english=question.english)
        if frequency := min(total, sum(map(excerpt.frequency, spellings))):
            found.append(Clue(tuple(spellings), word.weight * words.rarity(frequency, total)))
        names += [tuple(spellings)] * word.is_name
    found = sorted(found, key=lambda clue: -clue.weight)[:_MOST_WORDS]
    days = Clue(
        _date_keys(excerpt, question), WEIGHTS["date"] + alone * WEIGHTS["date_alone"] * 0.8
    )
    speaker = (*map(keys.of_author, question.authors), *terms(" ".join(question.authors)) * alone)
    others = [
        days,
        Clue(speaker, WEIGHTS["speaker"] + alone * WEIGHTS["names_alone"]),
        Clue((keys.TELLS_TIME,) * dates.asks_for_time(question.text), WEIGHTS["tells_time"]),
        *(Clue(name, alone * WEIGHTS["names_alone"] / len(names)) for name in names[:_MOST_WORDS]),
    ]
    meaning = WEIGHTS["meaning"] + WEIGHTS["thread"]
    meaning += WEIGHTS["meaning_alone"] * (alone and question.is_prose)
    return Plan(
        direction=None if vectors is None else keys.direction(vectors.sum(axis=0)),
        per_cosine=meaning / signals.usual_cosine([excerpt], vectors)[1],
        per_length=WEIGHTS["length"],
        words=found,
        per_best_words=WEIGHTS["words"],
        rare_word=words.rarity(1, total),
        others=[clue for clue in others if clue.keys and clue.weight],
        wanted=_wanted(excerpt, [*found[:_MOST_COMBINED], *[days] * bool(days.keys)]),
    )


def _date_keys(excerpt: Excerpt, question: Question) -> tuple[str, ...]:
    spans = signals.days_asked_about([excerpt], question)
    return tuple(sorted({key for span in spans for key in keys.of_days(span)}))


def _wanted(excerpt: Excerpt, clues: Sequence[Clue]) -> list[tuple[Clue, ...]]:
    """The rarest combinations of clues, until the passages expected to have them are enough."""
    total = excerpt.population
    share = {clue: sum(map(excerpt.frequency, clue.keys)) / total for clue in clues}
    usable = [clue for clue in share if 0 < share[clue] <= _COMMON_SHARE]
    usable = usable or [clue for clue in share if share[clue]][:2]
    expected = {
        some: total * math.prod(share[clue] for clue in some)
        for size in (1, 2, 3)
        for some in itertools.combinations(usable, size)
    }
    wanted: list[tuple[Clue, ...]] = []
    for some in sorted(expected, key=expected.__getitem__):
        # This one takes the place of those that it includes.
        wider = [*(other for other in wanted if not set(some) <= set(other)), some]
        if not wanted or sum(map(expected.__getitem__, wider)) <= READ_FOR_WORDS:
            wanted = wider
    return wanted
