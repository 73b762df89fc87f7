"""Follows an index's threads as rows are added, to tell dialogues from lists."""

import numpy as np
from numpy.typing import NDArray

from trueloom.search.embedder import Vectors

# Adjacent turns of a dialogue are about 0.15 more alike than any two notes, and those of a shuffled
# list 0.00. It takes this many pairs to tell which a notebook's threads are.
_COHERENCE = 0.03
_ENOUGH_PAIRS = 40
_END_BYTES = 100


class Threads:
    def __init__(self) -> None:
        self.rows = 0
        """How many are in a thread."""
        self._numbers: dict[str | int, int] = {}
        self._ends: dict[int, int] = {}
        self._pairs, self._pair_likeness = 0, 0.0

    @property
    def nbytes(self) -> int:
        return _END_BYTES * len(self._ends)

    def number(self, thread: str, note: int) -> int:
        """A note that stands alone is a thread of its own passages."""
        return self._numbers.setdefault(thread or note, len(self._numbers))

    def extend(self, thread: int, row: int) -> int | None:
        """Returns the row before it in the thread."""
        self.rows += 1
        before, self._ends[thread] = self._ends.get(thread), row
        return before

    def count_pair(self, earlier: Vectors, later: Vectors) -> None:
        self._pairs += 1
        self._pair_likeness += float(earlier @ later)

    def cohere(self, vector_sum: NDArray[np.float64] | float, size: int) -> bool:
        """False with no threads, or where an import's defaults filed unrelated notes under one."""
        if self._pairs < _ENOUGH_PAIRS:
            return self._pairs > 0
        any_two = (np.square(vector_sum).sum() - size) / (size * (size - 1))
        return bool(self._pair_likeness / self._pairs - any_two > _COHERENCE)
