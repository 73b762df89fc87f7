"""Weighs the signals, and picks the best notes among those that pass the filters."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from trueloom.recall.domain.search import clarity, corrections, repeats
from trueloom.recall.domain.search.contenders import Contender
from trueloom.recall.domain.search.hits import Candidate, Filters, NotePlace
from trueloom.recall.domain.search.index import Index
from trueloom.recall.domain.search.question import Question
from trueloom.recall.domain.search.signals import gather
from trueloom.search.embedder import Vectors

# One for each field of `Signals`. `python -m benchmarks.recall.weights` checks them on dialogues,
# which have no use for the last three: those were chosen on notes without threads.
WEIGHTS = {
    "words": 4.5,
    "meaning": 0.4,
    "question_before": 0.35,
    "thread": 0.55,
    "speaker": 2.5,
    "date": 2.2,
    "tells_time": 2.0,
    "length": 0.4,
    "meaning_alone": 1.5,
    "date_alone": 6.0,
    "names_alone": 6.0,
}
# A score is e^(-lag / this), where lag is how far a note's weighted sum is behind the best one's.
# It sets how much ground a playbook boost, which is a factor, can make up.
_LAG_SCALE = 4.0
# A correction is looked for among this many, however few are wanted.
_LEAST_CONTENDERS = 10
# The search for notes that are no repeats gives up after this many.
_MOST_CONTENDERS = 1000


class NoteRanking:
    """Every note's score for one question. Use it before any of the indexes changes."""

    def __init__(
        self,
        indexes: Sequence[Index],
        question: Question,
        vectors: Vectors | None,
        filters: Filters,
    ) -> None:
        self._indexes, self._question = indexes, question
        self._starts = np.cumsum([0, *(index.size for index in indexes)])
        self._evidence = gather(indexes, question, vectors)
        signals = self._evidence.signals
        self._passing = passing = np.concatenate([i.passing(filters) for i in indexes])
        if vectors is None:  # Nothing then sets one unmatched note above another.
            passing = passing & (signals.words + signals.speaker + signals.date > 0)
        total = sum(WEIGHTS[name] * signal for name, signal in signals._asdict().items())
        self._totals = np.where(passing, total, np.float32(-np.inf))

    def top(self, count: int) -> list[Candidate]:
        """The best notes, each scored by its best passage. Among equals, the newest is first."""
        question, wanted = self._question, max(count, _LEAST_CONTENDERS)
        best = repeats.distinct_first(question.text, self._contenders(self._totals), wanted)
        if best and not self._evidence.names_a_day:
            best = corrections.corrected(question, best + self._resembling(best))
        terms = [word.term for word in question.words]
        rarity = dict(zip(terms, self._evidence.words.rarity.tolist(), strict=True))
        candidates, total = [], math.inf
        for note in best[:count]:
            total = min(total, note.total)  # A repeat scores no more than the note before it.
            score, clear = (
                (total - best[0].total) / _LAG_SCALE,
                clarity.is_clear(note, question, rarity),
            )
            related = clear or clarity.is_related(note)
            candidates.append(Candidate(note.place, math.exp(score), clear, related, note.text))
        return candidates

    def admits(self, place: NotePlace) -> bool:
        """Whether that note is committed and passes the filters."""
        return any(self._passing[self._starts[n] + rows.start] for n, rows in self._find(place))

    def holds(self, place: NotePlace, term: str) -> bool:
        return any(
            np.isin(rows, self._indexes[n].posting(term)[0]).any() for n, rows in self._find(place)
        )

    def is_name(self, term: str) -> bool:
        return any(index.is_name(term) for index in self._indexes)

    def _find(self, place: NotePlace) -> Iterator[tuple[int, range]]:
        for n, index in enumerate(self._indexes):
            if index.notebook_id == place.notebook_id and place.number in index.rows_of:
                yield n, index.rows_of[place.number]

    def _resembling(self, best: Sequence[Contender]) -> list[Contender]:
        """Other notes like the first. A correction may have nothing of the question in it."""
        if not best[0].alone:
            return []
        likeness = np.concatenate([np.vecdot(i.vectors, best[0].vector) for i in self._indexes])
        nearest = self._contenders(np.where(np.isfinite(self._totals), likeness, -np.inf))
        known = {note.place for note in best}
        return [n for n in itertools.islice(nearest, _LEAST_CONTENDERS) if n.place not in known]

    def _contenders(self, order: NDArray[np.float32]) -> Iterator[Contender]:
        seen: set[NotePlace] = set()
        for row in _best_first(order):
            n = int(self._starts.searchsorted(row, "right")) - 1
            index, own_row = self._indexes[n], row - self._starts[n]
            place = NotePlace(index.notebook_id, int(index.layout.number[own_row]))
            if place not in seen:
                seen.add(place)
                yield self._contender(place, row, index, own_row)
            if len(seen) == _MOST_CONTENDERS:
                return

    def _contender(self, place: NotePlace, row: int, index: Index, own_row: int) -> Contender:
        layout, matches, words = index.layout, self._evidence.words, self._question.words
        held, nearby = (
            frozenset(word.term for word, has in zip(words, found[:, row], strict=True) if has)
            for found in (matches.held, matches.nearby)
        )
        return Contender(
            *(place, float(self._totals[row]), index.texts[own_row], index.vectors[own_row]),
            author=index.author_names[layout.author[own_row]],
            time=float(layout.time[own_row]),
            alone=bool(layout.alone[own_row]),
            cosine=float(self._evidence.cosine[row]),
            held=held,
            nearby=nearby,
        )


def _best_first(totals: NDArray[np.float32]) -> Iterator[int]:
    """Sorts only as far as it is read. Equal totals are never split between two rounds."""
    left, depth = np.flatnonzero(np.isfinite(totals)), 64
    while len(left):
        depth = min(4 * depth, len(left))
        leading = totals[left] >= np.partition(totals[left], -depth)[-depth]
        rows, left = left[leading], left[~leading]
        yield from rows[np.lexsort((-rows, -totals[rows]))].tolist()
