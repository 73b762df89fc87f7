"""Which rows hold each term."""

from array import array
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

# What each of these takes in memory.
_TERM_BYTES, _POSTING_BYTES = 220, 10


class Postings:
    def __init__(self) -> None:
        self.nbytes = 0
        self._pairs: dict[str, array[int]] = {}
        self._terms_by_start: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, row: int, counts: Mapping[str, int]) -> None:
        for term, count in counts.items():
            if term not in self._pairs:
                self._pairs[term] = array("i")
                self._terms_by_start[term[:2]].append(term)
                self.nbytes += _TERM_BYTES
            self._pairs[term].extend((row, count))
        self.nbytes += _POSTING_BYTES * len(counts)

    def of(self, term: str) -> NDArray[np.int32]:
        """Each row that holds `term`, in order, beside how often it does."""
        return np.array(self._pairs.get(term, ()), np.int32).reshape(-1, 2)

    def terms_starting(self, root: str) -> list[str]:
        return [term for term in self._terms_by_start.get(root[:2], ()) if term.startswith(root)]
