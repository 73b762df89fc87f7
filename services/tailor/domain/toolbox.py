"""A tenant's catalogue with everything that search has learned about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from trueloom.search.embedder import Vectors
from trueloom.search.lexical import terms
from trueloom.tailor.domain.abstention import MOST_NO_TOOL_EXAMPLES, Abstention, Belief
from trueloom.tailor.domain.catalogue import AllowList, Catalogue
from trueloom.tailor.domain.profiles import tool_terms
from trueloom.tailor.domain.query import Query, Scores
from trueloom.tailor.domain.smalltalk import SmallTalk
from trueloom.tailor.domain.tool_index import Example, ToolIndex

# Past this many, one more example from traffic no longer moves a tool.
_ENOUGH_EXAMPLES = 100
_MOST_CALIBRATING, _MOST_HELD_OUT = 10_000, 400
# A runner-up needs a share of the best tool's evidence, and a larger one if its own is faint.
_RUNNER_UP, _FAINT_RUNNER_UP, _FAINT = 0.35, 0.6, 0.2


@dataclass(frozen=True, slots=True)
class StoredExample:
    """An example as it is stored, with its tools by alias."""

    message: str
    tools: tuple[str, ...]
    vector: Vectors | None = None
    from_traffic: bool = False


@dataclass(frozen=True, slots=True)
class Ranking:
    """Every tool's score for one turn. A tool outside the allow-list has minus infinity."""

    merit: Scores
    evidence: Scores
    belief: Belief

    def allows(self, number: int) -> bool:
        return bool(self.merit[number] > -np.inf)

    def best(self, count: int) -> list[int]:
        merit = self.merit
        top = np.argpartition(-merit, count)[:count] if count < len(merit) else range(len(merit))
        return self.in_order([int(number) for number in top])

    def found(self, count: int) -> list[int]:
        """The best tools that are worth a place in the prompt, if any is."""
        if not self.belief.wants_tools:
            return []
        most = self.evidence.max()
        least = max(_RUNNER_UP * most, min(_FAINT, _FAINT_RUNNER_UP * most))
        return [number for number in self.best(count) if self.evidence[number] >= least]

    def behind(self, leader: "Ranking") -> "Ranking":
        """This ranking, lowered if need be until the leader's best tool stays best."""
        drop = max(0.0, self.merit.max() - leader.merit.max() + 0.01)
        return Ranking(self.merit - drop, self.evidence - drop, self.belief)

    def in_order(self, numbers: Sequence[int]) -> list[int]:
        return sorted(filter(self.allows, numbers), key=lambda n: (-self.merit[n], n))


class Toolbox:
    def __init__(
        self,
        catalogue: Catalogue,
        vectors: Vectors | None,
        small_talk: SmallTalk | None,
        stored: Sequence[StoredExample] = (),
    ) -> None:
        self.catalogue = catalogue
        self.by_meaning = vectors is not None and small_talk is not None
        examples = self._examples(stored)
        with_vectors = [e for e in examples if self.by_meaning and e.query.vector is not None]
        self.has_bare_examples = any(example.query.vector is None for example in examples)
        calibrating = with_vectors[-_MOST_CALIBRATING:]
        held_out = [place for place, example in enumerate(calibrating) if example.tools]
        held_out = held_out[:: max(7, len(held_out) // _MOST_HELD_OUT)]
        hidden = {id(calibrating[place]) for place in held_out}

        documents = [tool_terms(entry) for entry in catalogue.tools]
        seen = [example for example in examples if id(example) not in hidden]
        self.index = ToolIndex(documents, vectors, small_talk, seen)
        self._abstention = Abstention(len(catalogue), small_talk)
        self._abstention.calibrate(self.index, calibrating, held_out)
        self.index.learn([calibrating[place] for place in held_out])
        self._calibrated_on, self._learned_since = len(examples), 0

    @property
    def outgrown(self) -> bool:
        """Whether so much has been learned that the floor should be placed anew."""
        return self._learned_since >= max(25, self._calibrated_on // 4)

    def learn(self, stored: Sequence[StoredExample]) -> None:
        examples = self._examples(stored)
        self.index.learn(examples)
        self._abstention.learn(examples)
        self.has_bare_examples |= any(example.query.vector is None for example in examples)
        self._learned_since += len(examples)

    def wants_example(self, tools: Sequence[int]) -> bool:
        if not tools:
            return self._abstention.no_tool_examples < MOST_NO_TOOL_EXAMPLES
        return any(self.index.examples_of(number) < _ENOUGH_EXAMPLES for number in tools)

    def commonness(self, word: str) -> int:
        """How many tools have this word in their definitions or examples."""
        return max((self.index.tools_using(term) for term in terms(word)), default=0)

    def rank(self, queries: Sequence[Query], allow_list: AllowList | None = None) -> Ranking:
        """Each tool's best score over the parts of a turn that want a tool, or else over all."""
        barred = self._barred(allow_list)
        if not len(self.catalogue) or (barred is not None and barred.all()):
            nothing = np.full(len(self.catalogue), -np.inf)
            return Ranking(nothing, nothing, Belief.NO_TOOL)
        rankings = [self._rank(query, barred) for query in queries]
        if len(rankings) == 1:
            return rankings[0]
        if rankings[0].belief.wants_tools:
            pairs = zip(rankings, queries, strict=True)
            rankings = [r.behind(rankings[0]) if query.pasted else r for r, query in pairs]
        counted = [ranking for ranking in rankings if ranking.belief.wants_tools] or rankings
        return Ranking(
            np.max([ranking.merit for ranking in counted], axis=0),
            np.max([ranking.evidence for ranking in counted], axis=0),
            max((ranking.belief for ranking in counted), key=lambda belief: belief.value),
        )

    def _rank(self, query: Query, barred: NDArray[np.bool_] | None) -> Ranking:
        if not self.by_meaning:
            query = replace(query, vector=None)
        match = self.index.match(query)
        merit, evidence = match.merit - query.discount, match.evidence - query.discount
        if barred is not None:
            merit[barred] = evidence[barred] = -np.inf
        best = int(evidence.argmax())
        strength = float(evidence[best]) + query.discount / 2
        belief = self._abstention.judge(query, strength, self.index.examples_of(best))
        return Ranking(merit, evidence, belief)

    def _barred(self, allow_list: AllowList | None) -> NDArray[np.bool_] | None:
        if allow_list is None:
            return None
        barred = np.ones(len(self.catalogue), dtype=np.bool_)
        barred[self.catalogue.allowed(allow_list)] = False
        return barred

    def _examples(self, stored: Sequence[StoredExample]) -> list[Example]:
        numbers = self.catalogue.by_alias
        examples = []
        for each in stored:
            tools = tuple(numbers[alias] for alias in each.tools if alias in numbers)
            # A message whose tools are gone has not become one that needs none.
            if tools or not each.tools:
                query = Query.of(each.message, each.vector)
                examples.append(Example(query, tools, each.from_traffic))
        return examples
