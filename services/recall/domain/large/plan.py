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
from trueloom.recall.domain.search.spans import Span
from trueloom.search.embedder import Vectors
from trueloom.search.lexical import terms

# About this many passages are read for their words. A text index cannot give its best ones first.
READ_FOR_WORDS = 600
_MOST_WORDS, _MOST_COMBINED = 12, 7
# Combining a key that more passages have would cost more than it saves.
_COMMON_SHARE = 0.1
# The best meaning in a large notebook is about this many standard deviations from the mean.
_BEST_MEANING = 5
# So many days from the one asked about, a note is about this near to it.
_RINGS = ((0, 1.0), (1, 0.82), (3, 0.6), (7, 0.3))


@dataclass(frozen=True, slots=True, eq=False)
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
    days = (key for ring in _days(excerpt, question) for key in ring.keys)
    return {*forms_of_words, *days, *_speaker_keys(excerpt, question)}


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
        frequency = min(total, sum(map(excerpt.frequency, spellings)))
        clue = Clue(tuple(spellings), word.weight * words.rarity(frequency, total))
        found += [clue] * bool(frequency)
        names += [clue] * word.is_name
    found = sorted(found, key=lambda clue: -clue.weight)[:_MOST_WORDS]
    rarest_name = max(names, key=lambda clue: clue.weight).keys if names else ()
    speaker = Clue(_speaker_keys(excerpt, question), WEIGHTS["speaker"])
    days = _days(excerpt, question)
    others = [
        *days,
        speaker,
        Clue(speaker.keys + rarest_name, alone * WEIGHTS["names_alone"]),
        Clue((keys.TELLS_TIME,) * dates.asks_for_time(question.text), WEIGHTS["tells_time"]),
    ]
    meaning = WEIGHTS["meaning"] + WEIGHTS["thread"]
    meaning += WEIGHTS["meaning_alone"] * (alone and question.is_prose)
    meaning += WEIGHTS["date_alone"] / _BEST_MEANING * (alone and bool(days))
    return Plan(
        direction=None if vectors is None else keys.direction(vectors.sum(axis=0)),
        per_cosine=meaning / signals.usual_cosine([excerpt], vectors)[1],
        per_length=WEIGHTS["length"],
        words=found,
        per_best_words=WEIGHTS["words"],
        rare_word=words.rarity(1, total),
        others=[clue for clue in others if clue.keys and clue.weight],
        wanted=_wanted(excerpt, found) + _on_the_day(excerpt, found, days, speaker),
    )


def _speaker_keys(excerpt: Excerpt, question: Question) -> tuple[str, ...]:
    about = [] if excerpt.is_mostly_dialogue else terms(" ".join(question.authors))
    return (*map(keys.of_author, question.authors), *about)


def _days(excerpt: Excerpt, question: Question) -> list[Clue]:
    """Ever wider rings around the days asked about, whose weights add up as the signal fades."""
    spans, alone = signals.days_asked_about([excerpt], question), not excerpt.is_mostly_dialogue
    exact = all(span.last - span.first < keys.MOST_DAYS for span in spans)
    clues: list[Clue] = []
    outer, to_keys = 0.0, keys.of_days if exact else keys.of_months
    for reach, nearness in reversed(_RINGS if spans else ()):
        wider = (Span(span.first - reach, span.last + reach) for span in spans)
        ring = sorted({key for span in (wider if exact else spans) for key in to_keys(span)})
        worth = WEIGHTS["date"] * nearness + alone * WEIGHTS["date_alone"] * nearness**4 * 0.8
        clues.insert(0, Clue(tuple(ring), worth - outer))
        outer = worth
    return clues


def _on_the_day(
    excerpt: Excerpt, found: Sequence[Clue], days: Sequence[Clue], speaker: Clue
) -> list[tuple[Clue, ...]]:
    """The named speaker's passages of the widest ring that can be read whole, or some of them."""
    whose = [speaker] if speaker.keys else []
    for ring in reversed(days[1:]):
        if _expected(excerpt, [ring, *whose]) <= READ_FOR_WORDS:
            return [(ring, *whose)]
    return _wanted(excerpt, found, [days[1], *whose]) if days else []


def _expected(excerpt: Excerpt, clues: Sequence[Clue]) -> float:
    """How many passages have them all, if they are independent."""
    shares = (sum(map(excerpt.frequency, clue.keys)) / excerpt.population for clue in clues)
    return excerpt.population * math.prod(shares)


def _wanted(
    excerpt: Excerpt, clues: Sequence[Clue], always: Sequence[Clue] = ()
) -> list[tuple[Clue, ...]]:
    """The rarest combinations of clues, until the passages expected to have them are enough."""
    common = _COMMON_SHARE * excerpt.population
    usable = [c for c in clues[:_MOST_COMBINED] if _expected(excerpt, [c]) <= common] or clues[:2]
    sizes = (0, 1, 2) if always else (1, 2, 3)
    combinations = ((*c, *always) for size in sizes for c in itertools.combinations(usable, size))
    share = {clue: _expected(excerpt, [clue]) / excerpt.population for clue in (*usable, *always)}
    expected = {
        some: excerpt.population * math.prod(share[c] for c in some) for some in combinations
    }
    wanted: list[tuple[Clue, ...]] = []
    for some in sorted(expected, key=expected.__getitem__):
        # This one takes the place of those that it includes.
        wider = [*(other for other in wanted if not set(some) <= set(other)), some]
        if not wanted or sum(map(expected.__getitem__, wider)) <= READ_FOR_WORDS:
            wanted = wider
    return wanted
