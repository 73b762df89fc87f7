"""How well each row matches a question's words: BM25, over every form of each word."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from trueloom.recall.domain.search import forms
from trueloom.recall.domain.search.index import Index
from trueloom.recall.domain.search.layout import Layout
from trueloom.recall.domain.search.question import Question

Column: TypeAlias = NDArray[np.float32]

# BM25's constants. Passages are short and a longer one says more, so length is discounted little.
_K1, _B = 1.2, 0.3
# What a word is worth to the next row of its thread and the one after, and to the two before it.
_FORWARD, _BACKWARD = (0.7, 0.5), (0.5, 0.3)
_MOST_RELATIVES = 12


@dataclass(frozen=True, slots=True)
class WordMatches:
    """Columns over the rows of all the indexes, end to end."""

    score: Column
    """BM25, where a word that the row lacks counts for less if a neighbour has it."""
    rarity: Column
    """Of each of the question's words."""
    held: NDArray[np.bool_]
    """For each word, the rows that have it."""
    nearby: NDArray[np.bool_]
    """The same, counting a row's neighbours."""


def match(indexes: Sequence[Index], question: Question) -> WordMatches:
    rows = sum(index.population for index in indexes)
    mean_length = max(sum(i.population * i.typical.mean_length for i in indexes) / rows, 1.0)
    starts = np.cumsum([0, *(index.size for index in indexes)])
    score = np.zeros(starts[-1], np.float32)
    held, nearby = np.zeros((2, len(question.words), starts[-1]), np.bool_)
    rarities = np.zeros(len(question.words), np.float32)
    for n, word in enumerate(question.words):
        spellings = spellings_of(word.term, indexes, english=question.english)
        frequency = sum(index.frequency(term) for index in indexes for term in spellings)
        rarities[n] = word.weight * rarity(min(frequency, rows), rows)
        for index, start in zip(indexes, starts, strict=False):
            part, layout = slice(start, start + index.size), index.layout
            found, weights = _weights(index, spellings, mean_length)
            spread = _spread(layout, found, rarities[n] * weights)
            score[part] += spread
            held[n, start + found], nearby[n, part] = True, spread > 0
    # The best row scores 1, unless all that it matches is less than one rare word.
    score /= max(float(score.max()), rarity(1, rows))
    return WordMatches(score, rarities, held, nearby)


def spellings_of(term: str, indexes: Sequence[Index], *, english: bool) -> dict[str, float]:
    """The terms that count as this one, each with how much."""
    spellings = dict.fromkeys([term, *forms.irregular(term)], 1.0)
    if english and any(index.frequency(form) for index in indexes for form in spellings):
        return spellings
    root = forms.root(term, english=english)
    known = sorted({other for index in indexes for other in index.terms_starting(root)})
    relatives = forms.relatives(term, known, english=english)
    return dict(sorted(relatives.items(), key=lambda r: -r[1])[:_MOST_RELATIVES]) | spellings


def rarity(found: int, rows: int) -> float:
    return math.log(1 + (rows - found + 0.5) / (found + 0.5))


def _weights(
    index: Index, spellings: dict[str, float], mean_length: float
) -> tuple[NDArray[np.intp], Column]:
    """The rows that have any of the spellings, and BM25's weight for the best one in each."""
    best = np.zeros(index.size, np.float32)
    for term, likeness in spellings.items():
        found, counts = index.posting(term)
        damping = _K1 * (1 - _B + _B * index.layout.length[found] / mean_length)
        best[found] = np.maximum(best[found], likeness * counts * (_K1 + 1) / (counts + damping))
    rows = np.flatnonzero(best)
    return rows, best[rows]


def _spread(layout: Layout, rows: NDArray[np.intp], weights: Column) -> Column:
    spread = np.zeros(len(layout.before), np.float32)
    spread[rows] = weights
    for links, shares in ((layout.after, _FORWARD), (layout.before, _BACKWARD)):
        reached = rows
        for share in shares:
            reached = links[reached]
            spread[reached] = np.maximum(spread[reached], share * weights)
    return spread[:-1]
