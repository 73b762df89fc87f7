"""Decides whether the best match is a match at all.

Confidence is the best tool's evidence, less the message's likeness to messages that need no tool.
The floor that it must reach starts from the catalogue's size, since the best of many tools matches
anything a little. The tenant's examples then move it, each judged as if it had not been seen.
"""

import math
from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from trueloom.search.embedder import Vectors
from trueloom.tailor.domain.search.query import Query, Scores
from trueloom.tailor.domain.search.smalltalk import SmallTalk, says_nothing
from trueloom.tailor.domain.search.tool_index import Example, ToolIndex

MOST_NO_TOOL_EXAMPLES = 2000

_NEAREST = 0.3
_PROBE = 0.4
_RIDGE = 1.0
# The floor aims to stop this share of no-tool messages, while losing between these shares of the
# others. Losing fewer gains nothing, and examples of mere greetings would ask for just that.
_STOPPED, _LOST = 0.95, (0.02, 0.15)
_LENIENCE = 0.45
_FEWEST = 10
# Search is unsure this far around the floor. A tool's examples narrow the upper side.
_SURE_ABOVE, _SURE_BELOW = 0.35, 0.12
_HALVING_EXAMPLES = 0.8
_WORDS_FLOOR, _WORDS_SURE = 0.03, 0.3


class Belief(Enum):
    NO_TOOL = auto()
    PROBABLY_NO_TOOL = auto()
    PROBABLY_A_TOOL = auto()
    A_TOOL = auto()

    @property
    def wants_tools(self) -> bool:
        return self in (Belief.PROBABLY_A_TOOL, Belief.A_TOOL)

    @property
    def sure(self) -> bool:
        return self in (Belief.NO_TOOL, Belief.A_TOOL)


def chance_floor(candidates: int) -> float:
    return min(0.32, 0.09 + 0.06 * math.log(max(candidates, 5) / 5))


class Abstention:
    def __init__(self, tools: int, small_talk: SmallTalk | None) -> None:
        self._small_talk = small_talk
        self._floor = chance_floor(tools)
        # The more tools there are, the likelier that one shares its topic with an essay question.
        self._kind_weight = self._floor
        self._sure_none = -math.inf
        self._no_tool: Vectors | None = None
        self._probe: Scores | None = None

    @property
    def no_tool_examples(self) -> int:
        return 0 if self._no_tool is None else len(self._no_tool)

    def learn(self, examples: Sequence[Example]) -> None:
        if rows := [e.query.vector for e in examples if not e.tools and e.query.vector is not None]:
            known = [] if self._no_tool is None else [self._no_tool]
            self._no_tool = np.vstack([*known, *rows])[-MOST_NO_TOOL_EXAMPLES:]

    def judge(self, query: Query, evidence: float, examples: int) -> Belief:
        """`evidence` and `examples` are those of the best tool."""
        if query.vector is None or self._small_talk is None:
            return _judge_by_words(query, evidence)
        nearest = self._nearest(query)
        if self._small_talk.drowns(query, evidence) or nearest > max(0.9, evidence):
            return Belief.NO_TOOL
        confidence = self._confidence(query, evidence, nearest, self._odds(query.vector))
        if confidence >= self._floor:
            sure = confidence >= self._floor + _SURE_ABOVE / (1 + examples / _HALVING_EXAMPLES)
            return Belief.A_TOOL if sure else Belief.PROBABLY_A_TOOL
        return Belief.NO_TOOL if confidence < self._sure_none else Belief.PROBABLY_NO_TOOL

    def calibrate(
        self, index: ToolIndex, examples: Sequence[Example], held_out: Sequence[int]
    ) -> None:
        """Sets the floor. `index` must not have learned the examples at the `held_out` places."""
        if not examples:
            return
        self.learn(examples)
        odds = self._fit_probe(examples)

        def confidence(place: int) -> float:
            example = examples[place]
            evidence = float(index.match(example.query).evidence.max())
            nearest = self._nearest(example.query, but_itself=not example.tools)
            return self._confidence(example.query, evidence, nearest, odds[place])

        # Traffic teaches "no tool" only where search was unsure, which is no fair sample.
        no_tool = [place for place, e in enumerate(examples) if not (e.tools or e.from_traffic)]
        needed, needless = [*map(confidence, held_out)], [*map(confidence, no_tool[-500:])]
        # The examples cannot show what a floor costs the tools that have none, so it gives way.
        taught = {number for example in examples for number in example.tools}
        untaught = 1 - len(taught) / len(index)
        self._place_floor(needed, needless, _STOPPED - _LENIENCE * min(untaught, 0.5) ** 2)

    def _place_floor(
        self, needed: Sequence[float], needless: Sequence[float], stopped: float
    ) -> None:
        """With few examples the floor moves only part of the way."""
        chance = self._floor
        known = len(needed) >= _FEWEST
        lowest, highest = np.quantile(needed, _LOST) if known else (chance - 0.1, chance + 0.05)
        if len(needless) >= _FEWEST:
            wanted = min(np.quantile(needless, stopped), highest)
            if wanted < lowest:  # The two kinds lie apart, so leave room for unseen requests.
                wanted = max((wanted + lowest) / 2, lowest - 0.1)
            self._floor += float(wanted - chance) * len(needless) / (len(needless) + 10)
        elif known:
            # Raising it on the word of one side alone is the bolder move, so that goes half way.
            step = float(min(lowest - chance, (lowest - chance) / 2))
            self._floor += step * len(needed) / (len(needed) + 20)
        if self.no_tool_examples >= _FEWEST:
            self._sure_none = min(self._floor, float(lowest)) - _SURE_BELOW

    def _fit_probe(self, examples: Sequence[Example]) -> Scores:
        """Ridge regression of "needs no tool" on the vector. Returns the leave-one-out odds."""
        targets = np.array([not example.tools for example in examples], dtype=np.float64)
        if min(targets.sum(), len(targets) - targets.sum()) < _FEWEST:
            return np.zeros(len(examples))
        rows = np.column_stack(
            [np.array([e.query.vector for e in examples]), np.ones(len(examples))]
        )
        # Both kinds count alike, however few there are of one.
        weights = np.where(targets, 1.0, targets.sum() / (1 - targets).sum())
        weighted = rows * weights[:, None]
        gains = np.linalg.solve(rows.T @ weighted + _RIDGE * np.eye(rows.shape[1]), weighted.T)
        self._probe = gains @ targets
        leverage = np.vecdot(rows, gains.T)
        odds: Scores = (rows @ self._probe - leverage * targets) / (1 - leverage)
        return odds

    def _odds(self, vector: Vectors) -> float:
        return 0.0 if self._probe is None else float(self._probe[:-1] @ vector + self._probe[-1])

    def _nearest(self, query: Query, *, but_itself: bool = False) -> float:
        """Likeness to the nearest message that needs no tool, be it built in or the tenant's."""
        if query.vector is None or self._small_talk is None:
            return 0.0
        likeness = self._small_talk.likeness(query)
        if self._no_tool is None or len(self._no_tool) <= but_itself:
            return likeness
        cosines = np.vecdot(self._no_tool, query.vector)
        best = np.partition(cosines, -2)[-2] if but_itself else cosines.max()
        return max(likeness, float(self._small_talk.rescale(best)))

    def _confidence(self, query: Query, evidence: float, nearest: float, odds: float) -> float:
        assert self._small_talk and query.vector is not None
        by_kind = self._kind_weight * self._small_talk.kinds.for_the_model(query.vector)
        return evidence - by_kind - _NEAREST * nearest - _PROBE * min(max(odds, 0.0), 1.0)


def _judge_by_words(query: Query, evidence: float) -> Belief:
    if says_nothing(query):
        return Belief.NO_TOOL
    if evidence < _WORDS_FLOOR:
        return Belief.PROBABLY_NO_TOOL
    return Belief.A_TOOL if evidence >= _WORDS_SURE else Belief.PROBABLY_A_TOOL
