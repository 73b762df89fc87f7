"""Weighs the signals, and picks the best notes among those that pass the filters."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trueloom.recall.domain.search.hits import Candidate, Filters, Place
from trueloom.recall.domain.search.index import Index
from trueloom.recall.domain.search.signals import Question, gather

# One for each field of `Signals`. `python -m benchmarks.recall.weights` fits them on conversations,
# which have no use for `meaning_alone`: that one was chosen on notes without threads.
WEIGHTS = {
    "words": 4.5,
    "meaning": 0.4,
    "meaning_alone": 1.5,
    "question_before": 0.35,
    "thread": 0.55,
    "speaker": 2.5,
    "date": 2.2,
    "tells_time": 2.0,
    "length": 0.4,
}
# A score is e^(-lag / this), where lag is how far a note's weighted sum is behind the best one's.
# It sets how much ground a playbook boost, which is a factor, can make up.
_LAG_SCALE = 4.0
# A match is clear at this similarity, or with this share of the question's words.
_CLEAR_COSINE, _CLEAR_COVERAGE = 0.4, 0.6


class Ranking:
    """Every note's score for one question. Use it before any of the indexes changes."""

    def __init__(self, indexes: Sequence[Index], question: Question, filters: Filters) -> None:
        self._indexes = indexes
        self._notebooks = {index.notebook_id: notebook for notebook, index in enumerate(indexes)}
        self._starts = np.cumsum([0, *(index.size for index in indexes)])
        self._evidence = gather(indexes, question)
        signals = self._evidence.signals
        passing = np.concatenate([_passing(index, filters) for index in indexes])
        first_passages = np.concatenate([index.layout.position == 0 for index in indexes])
        self.searched = int(np.count_nonzero(passing & first_passages))
        self._passing = passing
        if question.vectors is None:  # Nothing then sets one unmatched note above another.
            passing = passing & (signals.words + signals.speaker + signals.date > 0)
        total = sum(WEIGHTS[name] * signal for name, signal in signals._asdict().items())
        self._totals = np.where(passing, total, np.float32(-np.inf))
        self._best = float(self._totals.max())

    def top(self, count: int) -> list[Candidate]:
        """The best notes, each scored by its best passage. Among equals, the newest is first."""
        depth = count
        while True:
            depth = min(4 * depth, len(self._totals))
            rows = np.argpartition(self._totals, -depth)[-depth:]
            rows = rows[np.isfinite(self._totals[rows])]
            best: dict[Place, Candidate] = {}
            for row in rows[np.lexsort((-rows, -self._totals[rows]))].tolist():
                if (place := self._place(row)) not in best:
                    best[place] = self._candidate(place, row)
                if len(best) == count:
                    return list(best.values())
            if len(rows) < depth or depth == len(self._totals):
                return list(best.values())

    def admits(self, place: Place) -> bool:
        """Whether that note is committed and passes the filters."""
        notebook = self._notebooks.get(place.notebook_id)
        if notebook is None or not (rows := self._indexes[notebook].rows_of.get(place.number)):
            return False
        return bool(self._passing[self._starts[notebook] + rows.start])

    def holds(self, place: Place, term: str) -> bool:
        """Whether a note that this admits has the term."""
        index = self._indexes[self._notebooks[place.notebook_id]]
        rows = index.rows_of[place.number]
        start, stop = index.posting(term)[0].searchsorted([rows.start, rows.stop])
        return bool(start < stop)

    def is_name(self, term: str) -> bool:
        return any(index.is_name(term) for index in self._indexes)

    def _place(self, row: int) -> Place:
        notebook = int(self._starts.searchsorted(row, "right")) - 1
        index = self._indexes[notebook]
        return Place(index.notebook_id, int(index.layout.number[row - self._starts[notebook]]))

    def _candidate(self, place: Place, row: int) -> Candidate:
        clear = (
            self._evidence.cosine[row] >= _CLEAR_COSINE
            or self._evidence.coverage[row] >= _CLEAR_COVERAGE
        )
        related = clear or self._evidence.cosine[row] >= 0.25 or self._evidence.coverage[row] > 0
        notebook = self._notebooks[place.notebook_id]
        text = self._indexes[notebook].texts[row - self._starts[notebook]]
        score = math.exp((self._totals[row] - self._best) / _LAG_SCALE)
        return Candidate(place, score, bool(clear), bool(related), text)


def _passing(index: Index, filters: Filters) -> NDArray[np.bool_]:
    layout = index.layout
    passing = layout.alive
    if filters.author:
        passing = passing & (layout.author == index.authors.get(filters.author.casefold(), -1))
    if filters.start:
        passing = passing & (layout.time >= filters.start.timestamp())
    if filters.end:
        passing = passing & (layout.time < filters.end.timestamp())
    return passing
