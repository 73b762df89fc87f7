"""Scores a catalogue's tools against a query, by meaning and by words.

A tool is one vector: the centre of its description and its examples. So a query costs one row a
tool however many examples there are, and an example changes one row. The weights were chosen on
the catalogues in benchmarks/tailor.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trueloom.search.embedder import Vectors, unit_length
from trueloom.search.lexical import Bm25
from trueloom.tailor.domain.search.query import Query, Scores
from trueloom.tailor.domain.search.smalltalk import SmallTalk

# How many examples a description is worth.
_DESCRIPTION = 3.0
# Words weigh less as examples pile up, since a tool with many has seen most words by chance.
_WORDS_UNTAUGHT, _WORDS_TAUGHT = 0.3, 0.1
# What all tools have in common ("GitHub") tells none apart, so this much of it is taken out.
_CENTRING = 0.5
# A tool with examples sounds like a user, and so would beat a better tool that has none.
# That is less of a reason to doubt that it fits at all, so evidence bears only a share of it.
_HANDICAP, _EVIDENCE_SHARE = 0.22, 0.7
# A tool whose examples vary needs a wider net than one whose examples are all alike.
_BREADTH = 0.2


@dataclass(frozen=True, slots=True)
class Example:
    """A message and the tools that it needed, by number. It may have needed none."""

    query: Query
    tools: tuple[int, ...]
    from_traffic: bool = False


@dataclass(frozen=True, slots=True)
class Match:
    """For each tool: its `merit` against the others, and the `evidence` that it fits at all."""

    merit: Scores
    evidence: Scores


class ToolIndex:
    def __init__(
        self,
        terms: Sequence[Sequence[str]],
        vectors: Vectors | None,
        small_talk: SmallTalk | None,
        examples: Sequence[Example] = (),
    ) -> None:
        self._words = Bm25(terms, k1=0.9, b=0.4)
        self._meaning = None if vectors is None or not small_talk else _Meaning(vectors, small_talk)
        self._counts = np.zeros(len(terms))
        self.learn(examples)

    def learn(self, examples: Sequence[Example]) -> None:
        for example in examples:
            for number in example.tools:
                self._words.extend(number, example.query.terms + example.query.pairs)
                self._counts[number] += 1
        self._handicap = _HANDICAP * self._counts / (self._counts + 4)
        self._word_weights = _WORDS_TAUGHT + (_WORDS_UNTAUGHT - _WORDS_TAUGHT) / (1 + self._counts)
        if self._meaning:
            self._meaning.learn(examples)

    def __len__(self) -> int:
        return len(self._counts)

    def examples_of(self, number: int) -> int:
        return int(self._counts[number])

    def tools_using(self, term: str) -> int:
        return self._words.frequency(term)

    def knows(self, number: int, term: str) -> bool:
        """Whether the tool's definition or one of its examples has this word."""
        return self._words.holds(number, term)

    def object_fit(
        self, numbers: Sequence[int], command: Vectors, verb: Vectors, noun: Vectors
    ) -> Scores:
        """How near each tool is to a command's object, and to the command without its verb."""
        assert self._meaning
        return self._meaning.object_fit(numbers, command, verb, noun)

    def match(self, query: Query) -> Match:
        words = self._word_weights * query.word_scores(self._words)
        if self._meaning is None or query.vector is None:
            return Match(words, words)
        similarity, distinct = self._meaning.compare(query.vector)
        merit = distinct + words - self._handicap
        return Match(merit, similarity + words - _EVIDENCE_SHARE * self._handicap)


class _Meaning:
    def __init__(self, descriptions: Vectors, small_talk: SmallTalk) -> None:
        self._rescale = small_talk.rescale
        self._descriptions = descriptions
        self._centres = descriptions.copy()
        self._sums = np.zeros_like(descriptions)
        self._counts = np.zeros(len(descriptions))
        self._squares = np.zeros(len(descriptions))
        self._common = _CENTRING * descriptions.mean(axis=0)
        self._lengths = self._centred_lengths(descriptions)
        self._breadth = np.zeros(len(descriptions))

    def learn(self, examples: Sequence[Example]) -> None:
        taught = [(n, e.query.vector) for e in examples for n in e.tools]
        for number, vector in taught:
            if vector is not None:
                self._sums[number] += vector
                self._counts[number] += 1
        rows = sorted({number for number, _ in taught})
        sums = self._sums[rows]
        self._centres[rows] = unit_length(self._descriptions[rows] * _DESCRIPTION + sums)
        self._lengths[rows] = self._centred_lengths(self._centres[rows])
        self._squares[rows] = np.vecdot(sums, sums)
        self._measure_breadth()

    def compare(self, vector: Vectors) -> tuple[Scores, Scores]:
        """Each tool's similarity, and the same without what the tools have in common."""
        # Row by row, since a matrix product would wake BLAS threads that then spin.
        cosines = np.vecdot(self._centres, vector)
        distinct = (cosines - self._common @ vector) / self._lengths
        return self._rescale(cosines) + self._breadth, self._rescale(distinct) + self._breadth

    def object_fit(
        self, numbers: Sequence[int], command: Vectors, verb: Vectors, noun: Vectors
    ) -> Scores:
        def without_verb(vectors: Vectors) -> Vectors:
            return unit_length(vectors - np.multiply.outer(np.vecdot(vectors, verb), verb))

        tools = self._centres[numbers]
        fit: Scores = self._rescale(np.vecdot(tools, noun))
        fit += np.vecdot(without_verb(tools), without_verb(command))
        return fit

    def _centred_lengths(self, centres: Vectors) -> Vectors:
        lengths: Vectors = np.linalg.norm(centres - self._common, axis=1)
        return np.maximum(lengths, 1e-6)

    def _measure_breadth(self) -> None:
        several = self._counts > 1
        if several.any():
            counts = self._counts[several]
            alike = self._rescale((self._squares[several] - counts) / (counts * (counts - 1)))
            self._breadth[several] = _BREADTH * (alike.mean() - alike) * (1 - 1 / counts)
