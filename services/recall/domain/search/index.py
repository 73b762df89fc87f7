"""One notebook's committed notes in memory, laid out for an exact scan.

A row is one passage. Rows are only appended: a changed note leaves dead rows behind, which every
reader masks. The index decides only which notes to fetch: what is returned comes from the store.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from trueloom.recall.domain.search import speakers, traits, wordbag
from trueloom.recall.domain.search.hits import Filters
from trueloom.recall.domain.search.layout import ROW, Layout
from trueloom.recall.domain.search.postings import Postings
from trueloom.recall.domain.search.threads import Threads
from trueloom.search.embedder import Vectors
from trueloom.search.lexical import terms

# What a row takes in memory, apart from its text, vector and terms.
_ROW_BYTES = 400


class Passage(NamedTuple):
    text: str
    vector: Vectors


@dataclass(frozen=True, slots=True)
class IndexEntry:
    """A note as it now stands. One that is not committed has no passages."""

    number: int
    author: str
    time: datetime
    thread: str
    passages: Sequence[Passage]


class Index:
    def __init__(self, notebook_id: int) -> None:
        self.notebook_id = notebook_id
        self.size = 0
        self.dead = 0
        self.threads = Threads()
        self.rows_of: dict[int, range] = {}
        self.texts: list[str] = []
        self.authors: dict[str, int] = {}
        self.author_names: list[str] = []
        self._live_rows_by_author: Counter[int] = Counter()
        self._rows = np.zeros(0, ROW)
        self._vectors: Vectors = np.zeros((0, 0), np.float32)
        self._postings = Postings()
        self._estimated_bytes = 4096
        self._vector_sum: NDArray[np.float64] | float = 0.0

    @property
    def vectors(self) -> Vectors:
        return self._vectors[: self.size]

    @property
    def nbytes(self) -> int:
        return (
            self._estimated_bytes
            + self._vectors.nbytes
            + self._postings.nbytes
            + self.threads.nbytes
        )

    @property
    def population(self) -> int:
        """How many passages the rows were drawn from."""
        return self.size - self.dead

    @property
    def typical(self) -> "Index":
        """Rows that show what is usual in the notebook."""
        return self

    @property
    def is_dialogue(self) -> bool:
        return self.threads.cohere(self._vector_sum, self.size)

    @property
    def mean_length(self) -> float:
        return float(self.layout.length[self.layout.alive].mean())

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self._rows[: self.size], threaded=self.is_dialogue)

    @cached_property
    def handles(self) -> dict[str, list[int]]:
        """What a question may call each author. As in a fresh index, one with no notes is gone."""
        handles = defaultdict(list)
        for name, author in self.authors.items():
            if self._live_rows_by_author[author]:
                for handle in speakers.handles(name):
                    handles[handle].append(author)
        return dict(handles)

    @cached_property
    def _author_terms(self) -> frozenset[str]:
        return frozenset(terms(" ".join(filter(str.islower, self.handles))))

    def put(self, entry: IndexEntry) -> None:
        """Replaces whatever the index had for this note."""
        self.__dict__.pop("layout", None)
        for row in self.rows_of.pop(entry.number, ()):
            self._rows["alive"][row], self._vectors[row] = False, 0
            self.dead += 1
            self._count_row(int(self._rows["author"][row]), -1)
        if entry.passages:
            self.rows_of[entry.number] = range(self.size, self.size + len(entry.passages))
        for position, passage in enumerate(entry.passages):
            self._append(entry, position, passage)

    def passing(self, filters: Filters) -> NDArray[np.bool_]:
        layout = self.layout
        passing = layout.alive
        if filters.author:
            passing = passing & (layout.author == self.authors.get(filters.author.casefold(), -1))
        if filters.start:
            passing = passing & (layout.time >= filters.start.timestamp())
        if filters.end:
            passing = passing & (layout.time < filters.end.timestamp())
        return passing

    def count_notes(self, filters: Filters) -> int:
        return int(np.count_nonzero(self.passing(filters) & (self.layout.position == 0)))

    def posting(self, term: str) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The live rows that hold `term`, and how often each does."""
        pairs = self._postings.of(term)
        if self.dead:
            pairs = pairs[self.layout.alive[pairs[:, 0]]]
        return pairs[:, 0], pairs[:, 1]

    def frequency(self, term: str) -> int:
        """How many of the population hold `term`."""
        return len(self.posting(term)[0])

    def terms_starting(self, root: str) -> list[str]:
        return self._postings.terms_starting(root)

    def rows_about(self, name: str) -> NDArray[np.int32]:
        return np.setdiff1d(self.posting(name)[0], self.posting(wordbag.ADDRESSED + name)[0], True)

    def is_name(self, term: str) -> bool:
        """Whether it is an author's, or most of the notes that have it give it a capital."""
        capitalised, everywhere = self.posting(wordbag.CAPITALISED + term)[0], self.posting(term)[0]
        return term in self._author_terms or 2 * len(capitalised) > len(everywhere)

    def _append(self, entry: IndexEntry, position: int, passage: Passage) -> None:
        row = self.size
        if row == len(self._rows):
            self._grow(len(passage.vector))
        thread = self.threads.number(entry.thread, entry.number)
        author = self.authors.setdefault(entry.author.casefold(), len(self.authors))
        if author == len(self.author_names):
            self.author_names.append(entry.author.casefold())
        self._count_row(author, 1)
        text, found = passage.text, traits.read(passage.text, entry.time.date())
        counts = found.counts
        self._rows[row] = (
            *(entry.number, position, True, author, thread),
            *(entry.time.timestamp(), entry.time.toordinal(), *found.spoken_of),
            *(found.length, found.asks, found.tells_time),
        )
        self._vectors[row] = passage.vector
        self.texts.append(text)
        self._estimated_bytes += _ROW_BYTES + sys.getsizeof(text)
        self._vector_sum += passage.vector.astype(np.float64)
        self._postings.add(row, counts)
        before = self.threads.extend(thread, row) if entry.thread else None
        if before is not None and position == 0:
            self.threads.count_pair(self._vectors[before], passage.vector)
        self.size += 1

    def _grow(self, dimensions: int) -> None:
        capacity = self.size + self.size // 4 + 16
        rows, vectors = np.zeros(capacity, ROW), np.zeros((capacity, dimensions), np.float32)
        if self.size:
            rows[: self.size], vectors[: self.size] = self._rows, self._vectors
        self._rows, self._vectors = rows, vectors

    def _count_row(self, author: int, change: int) -> None:
        before = self._live_rows_by_author[author]
        self._live_rows_by_author[author] += change
        if 0 in (before, before + change):
            self.__dict__.pop("handles", None)
            self.__dict__.pop("_author_terms", None)
