"""The evidence that a row answers a question: one number for each row and each kind of evidence."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from trueloom.recall.domain.search import dates, speakers
from trueloom.recall.domain.search.index import Index
from trueloom.recall.domain.search.layout import Layout
from trueloom.search.embedder import Vectors
from trueloom.search.lexical import terms

Column: TypeAlias = NDArray[np.float32]

# BM25's constants. Passages are short and a longer one says more, so length is discounted little.
_K1, _B = 1.2, 0.3
# What a word is worth to the next row of its thread and the one after, and to the two before it.
_FORWARD, _BACKWARD = (0.7, 0.5), (0.5, 0.3)
_MOST_TERMS = 64
_FULL_LENGTH = 40
_DAYS_TO_FADE = 5
# What an embedder may blur: identifiers, long numbers, and scripts other than Latin.
_UNREADABLE = re.compile(r"\d{3}|[a-zA-Z]-?\d|\w_\w|[a-z][A-Z]|[\u0370-\u1dff\u2e80-\ud7ff]")


class Signals(NamedTuple):
    words: Column
    """BM25, where a word that the row lacks counts for less if a neighbour has it."""
    meaning: Column
    """Cosine similarity, in standard deviations from the mean."""
    meaning_alone: Column
    """The same again for a note without neighbours, which has to make sense by itself."""
    question_before: Column
    """The meaning of the question that the row answers: "Yes, in May" says little alone."""
    thread: Column
    """The best meaning in the row's thread."""
    speaker: Column
    """The row is by or about an author whom the question names."""
    date: Column
    """The row was said on, or speaks of, a day that the question names."""
    tells_time: Column
    """The question asks when, and the row says when."""
    length: Column


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    split: speakers.Split
    vectors: Vectors | None
    """Of the topic's passages, or None if it could not be embedded."""
    today: date


@dataclass(frozen=True, slots=True)
class Evidence:
    """Columns over the rows of all the indexes, end to end."""

    signals: Signals
    cosine: Column
    coverage: Column
    """The share of the question's words, by rarity, that the row itself holds."""


def gather(indexes: Sequence[Index], question: Question) -> Evidence:
    layouts = [index.layout for index in indexes]
    cosines = [_cosine(index, question.vectors) for index in indexes]
    meanings = _standardised(cosines, layouts)
    words, coverage = _words(indexes, question.split.topic)
    asks_for_time = np.float32(dates.asks_for_time(question.text))
    meaning, is_prose = _joined(meanings), np.float32(not _UNREADABLE.search(question.split.topic))
    signals = Signals(
        words=words,
        meaning=meaning,
        meaning_alone=meaning * _joined([layout.alone * is_prose for layout in layouts]),
        question_before=_joined(list(map(_question_before, layouts, meanings))),
        thread=_joined(list(map(_best_in_thread, layouts, meanings))),
        speaker=_joined([_speaker(index, question.split.names) for index in indexes]),
        date=_joined([_date(layout, question) for layout in layouts]),
        tells_time=_joined([layout.tells_time * asks_for_time for layout in layouts]),
        length=np.log1p(np.minimum(_joined([layout.length for layout in layouts]), _FULL_LENGTH)),
    )
    return Evidence(signals, _joined(cosines), coverage)


def _joined(columns: Sequence[Column]) -> Column:
    return columns[0] if len(columns) == 1 else np.concatenate(columns)


def _cosine(index: Index, vectors: Vectors | None) -> Column:
    if vectors is None:
        return np.zeros(index.size, np.float32)
    # Unlike `@`, this stays on one thread. BLAS sizes its pool to the host, and not to the pod.
    best: Column = np.maximum.reduce([np.vecdot(index.vectors, vector) for vector in vectors])
    return best


def _standardised(cosines: Sequence[Column], layouts: Sequence[Layout]) -> list[Column]:
    """Puts every embedder on one scale, whatever range its similarities fall in."""
    live = _joined([cosine[layout.alive] for cosine, layout in zip(cosines, layouts, strict=True)])
    mean, spread = live.mean(), max(live.std(), np.float32(0.02))
    return [(cosine - mean) / spread for cosine in cosines]


def _question_before(layout: Layout, meaning: Column) -> Column:
    inherited = np.zeros_like(meaning)
    inherited[layout.replies] = meaning[layout.before[layout.replies]]
    return inherited


def _best_in_thread(layout: Layout, meaning: Column) -> Column:
    best = np.full(layout.thread.max() + 1, meaning.min(), np.float32)
    np.maximum.at(best, layout.thread[layout.alive], meaning[layout.alive])
    return best[layout.thread]


def _words(indexes: Sequence[Index], topic: str) -> tuple[Column, Column]:
    rows = sum(index.size - index.dead for index in indexes)
    lengths = sum(index.layout.length[index.layout.alive].sum() for index in indexes)
    mean_length = max(float(lengths) / rows, 1.0)
    scores = [np.zeros(index.size, np.float32) for index in indexes]
    covered = [np.zeros(index.size, np.float32) for index in indexes]
    wanted = 1e-6
    # A question that follows pasted text is at its end.
    for term in list(dict.fromkeys(reversed(terms(topic))))[:_MOST_TERMS]:
        postings = [index.posting(term) for index in indexes]
        rarity = _rarity(sum(len(found) for found, _ in postings), rows)
        wanted += rarity
        for notebook, (found, counts) in enumerate(postings):
            layout = indexes[notebook].layout
            damping = _K1 * (1 - _B + _B * layout.length[found] / mean_length)
            scores[notebook] += _spread(
                layout, found, rarity * counts * (_K1 + 1) / (counts + damping)
            )
            covered[notebook][found] += rarity
    # The best row scores 1, unless all that it matches is less than one rare word.
    words = _joined(scores)
    return words / max(float(words.max()), _rarity(1, rows)), _joined(covered) / wanted


def _rarity(found: int, rows: int) -> float:
    return math.log(1 + (rows - found + 0.5) / (found + 0.5))


def _spread(layout: Layout, rows: NDArray[np.int32], weights: NDArray[np.floating]) -> Column:
    spread = np.zeros(len(layout.before), np.float32)
    spread[rows] = weights
    for links, shares in ((layout.after, _FORWARD), (layout.before, _BACKWARD)):
        reached = rows.astype(np.intp)
        for share in shares:
            reached = links[reached]
            spread[reached] = np.maximum(spread[reached], share * weights)
    return spread[:-1]


def _speaker(index: Index, names: Sequence[str]) -> Column:
    named = np.zeros(len(index.authors), np.float32)
    named[[author for name in names for author in index.handles.get(name, ())]] = 1
    speaker = named[index.layout.author]
    for term in terms(" ".join(names)):
        speaker[index.rows_about(term)] = 1
    return speaker


def _date(layout: Layout, question: Question) -> Column:
    first, last = (date.fromordinal(day).year for day in (layout.day.min(), layout.day.max()))
    years = range(max(first, last - 10), last + 1)
    nearness = np.zeros(len(layout.day), np.float32)
    for span in dates.asked_about(question.text, years, question.today)[:32]:
        gap = np.maximum(np.maximum(span.first - layout.day, layout.day - span.last), 0)
        np.maximum(nearness, np.exp(gap.astype(np.float32) / -_DAYS_TO_FADE), out=nearness)
        nearness[(layout.first_day <= span.last) & (layout.last_day >= span.first)] = 1
    return nearness
