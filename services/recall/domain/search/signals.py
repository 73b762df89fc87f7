"""The evidence that a row answers a question: one number for each row and each kind of evidence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np

from trueloom.recall.domain.search import dates, words
from trueloom.recall.domain.search.index import Index
from trueloom.recall.domain.search.layout import Layout
from trueloom.recall.domain.search.question import LIGHT_WORDS, Question
from trueloom.recall.domain.search.spans import Span
from trueloom.recall.domain.search.words import Column, WordMatches
from trueloom.search.embedder import Vectors
from trueloom.search.lexical import terms

_FULL_LENGTH = 40
_DAYS_TO_FADE = 5


class Signals(NamedTuple):
    words: Column
    """BM25, where a word that the row lacks counts for less if a neighbour has it."""
    meaning: Column
    """Cosine similarity, in standard deviations from the mean."""
    question_before: Column
    """The meaning of the question that the row answers: "Yes, in May" says little alone."""
    thread: Column
    """The best meaning in the row's thread."""
    speaker: Column
    """The row is by an author whom the question names, or for half as much, about one."""
    date: Column
    """The row was said on, or speaks of, a day that the question names."""
    tells_time: Column
    """The question asks when, and the row says when."""
    length: Column
    meaning_alone: Column
    """The meaning again, for a note without neighbours, which has to make sense by itself."""
    date_alone: Column
    """The date again for such a note, as far as it is on the subject."""
    names_alone: Column
    """Such a note has every name in the question, or is by the author named."""


@dataclass(frozen=True, slots=True)
class SearchEvidence:
    """Columns over the rows of all the indexes, end to end."""

    signals: Signals
    cosine: Column
    words: WordMatches
    names_a_day: bool


def gather(indexes: Sequence[Index], question: Question, vectors: Vectors | None) -> SearchEvidence:
    """`vectors` are those of the topic's passages, or None if it could not be embedded."""
    layouts = [index.layout for index in indexes]
    cosines = [_cosine(index, vectors) for index in indexes]
    mean, spread = usual_cosine(indexes, vectors, cosines)
    meanings = [(cosine - mean) / spread for cosine in cosines]
    meaning, matches = _joined(meanings), words.match(indexes, question)
    alone, tells_time, length = (
        _joined([getattr(layout, column) for layout in layouts]).astype(np.float32)
        for column in ("alone", "tells_time", "length")
    )
    spans = days_asked_about(indexes, question)
    on_the_day = _joined([_date(layout, spans) for layout in layouts])
    on_the_subject = np.clip(np.maximum(meaning / max(meaning.max(), 1), matches.score), 0, 1)
    if all(word.term in LIGHT_WORDS for word in question.words):  # "What did I say yesterday?"
        on_the_subject[:] = 1
    speaker = _joined([_speaker(index, question.authors) for index in indexes])
    named = matches.held[[word.is_name for word in question.words]]
    signals = Signals(
        words=matches.score,
        meaning=meaning,
        question_before=_joined(list(map(_question_before, layouts, meanings))),
        thread=_joined(list(map(_best_in_thread, layouts, meanings))),
        speaker=speaker,
        date=on_the_day,
        tells_time=tells_time * dates.asks_for_time(question.text),
        length=np.log1p(np.minimum(length, _FULL_LENGTH)),
        meaning_alone=meaning * alone * question.is_prose,
        date_alone=on_the_day**4 * on_the_subject * alone,
        names_alone=np.maximum(named.all(axis=0) & (len(named) > 0), speaker) * alone,
    )
    return SearchEvidence(signals, _joined(cosines), matches, bool(spans))


def usual_cosine(
    indexes: Sequence[Index], vectors: Vectors | None, known: Sequence[Column] = ()
) -> tuple[float, float]:
    """Its mean and spread, which put every embedder on one scale. `known` saves a second scan."""
    moments = []
    for n, index in enumerate(indexes):
        cosine = known[n] if known and index.typical is index else _cosine(index.typical, vectors)
        live = cosine[index.typical.layout.alive]
        moments.append((live.mean(), np.square(live).mean()))
    mean, square = np.average(moments, axis=0, weights=[index.population for index in indexes])
    return float(mean), max(float(square - mean**2), 0.02**2) ** 0.5


def days_asked_about(indexes: Sequence[Index], question: Question) -> list[Span]:
    days = [index.typical.layout.day for index in indexes]
    first = date.fromordinal(min(day.min() for day in days)).year
    last = date.fromordinal(max(day.max() for day in days)).year
    years = range(max(first, last - 10), last + 2)
    return dates.asked_about(question.text, years, question.today)[:32]


def authors_named(index: Index, handles: Sequence[str]) -> list[int]:
    """For "Robin Smith", Robin Smith, and Robin Jones only if there is no Robin Smith."""
    parts = Counter(author for name in set(handles) for author in index.handles.get(name, ()))
    namesakes = [index.handles.get(name, ()) for name in handles]
    return [a for some in namesakes for a in some if parts[a] == max(parts[b] for b in some)]


def _joined(columns: Sequence[Column]) -> Column:
    return columns[0] if len(columns) == 1 else np.concatenate(columns)


def _cosine(index: Index, vectors: Vectors | None) -> Column:
    if vectors is None:
        return np.zeros(index.size, np.float32)
    # Unlike `@`, this stays on one thread. BLAS sizes its pool to the host, and not to the pod.
    best: Column = np.maximum.reduce([np.vecdot(index.vectors, vector) for vector in vectors])
    return best


def _question_before(layout: Layout, meaning: Column) -> Column:
    inherited = np.zeros_like(meaning)
    inherited[layout.replies] = meaning[layout.before[layout.replies]]
    return inherited


def _best_in_thread(layout: Layout, meaning: Column) -> Column:
    best = np.full(layout.thread.max() + 1, meaning.min(), np.float32)
    np.maximum.at(best, layout.thread[layout.alive], meaning[layout.alive])
    return best[layout.thread]


def _speaker(index: Index, handles: Sequence[str]) -> Column:
    speaker = np.zeros(index.size, np.float32)
    for term in terms(" ".join(handles)):
        speaker[index.rows_about(term)] = 0.5
    speaker[index.layout.alone] *= 2
    speaker[np.isin(index.layout.author, authors_named(index, handles))] = 1
    return speaker


def _date(layout: Layout, spans: Sequence[Span]) -> Column:
    nearness = np.zeros(len(layout.day), np.float32)
    for span in spans:
        gap = np.maximum(np.maximum(span.first - layout.day, layout.day - span.last), 0)
        np.maximum(nearness, np.exp(gap.astype(np.float32) / -_DAYS_TO_FADE), out=nearness)
        nearness[(layout.first_day <= span.last) & (layout.last_day >= span.first)] = 1
    return nearness
