"""Picks the rules that bear on a turn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trueloom.search.embedder import Vectors
from trueloom.search.lexical import Bm25, terms
from trueloom.tailor.domain.rules import Rule
from trueloom.tailor.domain.search.abstention import chance_floor
from trueloom.tailor.domain.search.query import Query, Scores
from trueloom.tailor.domain.search.smalltalk import SmallTalk, says_nothing

_SERMON_LENGTH = 3
# Rules and the questions about them share their terms of art, so words weigh more than for tools.
_WORDS = 0.6
# But one shared word ("day") must not lift a rule over the floor for a greeting.
_WORDS_AT_FLOOR = 0.2
_SMALL_TALK = 0.3
_RUNNER_UP = 0.6
_WORDS_FLOOR = 0.1


@dataclass(frozen=True, slots=True)
class ChosenRule:
    rule: Rule
    relevance: float


class RuleBook:
    """A tenant's active rules. Each has one vector for each of its passages, or none yet."""

    def __init__(
        self, active: Sequence[tuple[Rule, Vectors | None]], small_talk: SmallTalk | None
    ) -> None:
        self.pinned = [rule for rule, _ in active if rule.pinned]
        self._rules = [rule for rule, _ in active if not rule.pinned]
        self._words = Bm25(terms(rule.text) for rule in self._rules)
        self._small_talk = small_talk
        self._floor = chance_floor(len(self._rules))
        rows = [vectors for rule, vectors in active if not rule.pinned and vectors is not None]
        self.by_meaning = small_talk is not None and len(rows) == len(self._rules)
        if rows and small_talk:
            rows = [vectors.reshape(-1, small_talk.width) for vectors in rows]
            self._passages = np.vstack(rows)
            self._starts = np.cumsum([0, *map(len, rows[:-1])])

    def __len__(self) -> int:
        return len(self._rules)

    def sermon(self, queries: Sequence[Query]) -> list[ChosenRule]:
        if not self._rules:
            return []
        scores = np.max([self._above_floor(query) for query in queries], axis=0)
        passed = np.flatnonzero(scores > _RUNNER_UP * scores.max())
        best = passed[np.argsort(-scores[passed], kind="stable")[:_SERMON_LENGTH]]
        return [ChosenRule(self._rules[number], float(scores[number])) for number in best]

    def _above_floor(self, query: Query) -> Scores:
        """Each rule's relevance, or zero where it is too low."""
        words = query.word_scores(self._words)
        if query.vector is None or self._small_talk is None or not self.by_meaning:
            relevant = (words >= _WORDS_FLOOR) & (not says_nothing(query))
            return np.where(relevant, words / (1 + query.discount), 0.0)
        cosines = np.maximum.reduceat(np.vecdot(self._passages, query.vector), self._starts)
        similarity = self._small_talk.rescale(cosines)
        if self._small_talk.drowns(query, float(similarity.max())):
            return np.zeros(len(self._rules))
        floor = self._floor + _SMALL_TALK * self._small_talk.likeness(query)
        relevant = similarity + _WORDS_AT_FLOOR * words >= floor + query.discount / 2
        return np.where(relevant, similarity + _WORDS * words - query.discount, 0.0)
