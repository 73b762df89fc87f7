"""A part of a turn, made ready for search."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from trueloom.search.embedder import Vectors
from trueloom.search.lexical import STOP_WORDS, Bm25, terms
from trueloom.tailor.domain.message.parts import Part

Scores = NDArray[np.float64]

_YOU = frozenset(terms("you your yourself u ur AI bot", keep_stop_words=True))


@dataclass(frozen=True, slots=True)
class Query:
    terms: tuple[str, ...]
    pairs: tuple[str, ...]
    """Neighbouring words, which tell "book a table" from "table of books"."""
    addresses_agent: bool
    vector: Vectors | None = None
    discount: float = 0.0

    @classmethod
    def of(cls, text: str, vector: Vectors | None = None) -> "Query":
        words = terms(text, keep_stop_words=True)
        pairs = (
            f"{left} {right}"
            for left, right in itertools.pairwise(words)
            if left not in STOP_WORDS or right not in STOP_WORDS
        )
        distinct = tuple(dict.fromkeys(terms(text)))
        return cls(distinct, tuple(dict.fromkeys(pairs)), not _YOU.isdisjoint(words), vector)

    @classmethod
    def of_part(cls, part: Part) -> "Query":
        return replace(cls.of(part.text), discount=part.discount)

    def word_scores(self, words: Bm25) -> Scores:
        """BM25 on a scale that holds for any size of index or query: one rare word alone is 1."""
        rarest = math.log(1 + (len(words) + 0.5) / 1.5)
        scale = rarest * math.sqrt(max(1, len(self.terms)))
        return words.scores(self.terms + self.pairs) / scale
