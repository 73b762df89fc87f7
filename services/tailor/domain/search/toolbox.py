"""A tenant's catalogue with everything that search has learned about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trueloom.search.embedder import Vectors
from trueloom.search.lexical import terms
from trueloom.tailor.domain.catalogue import AllowList, Catalogue
from trueloom.tailor.domain.search.abstention import MOST_NO_TOOL_EXAMPLES, Abstention, Belief
from trueloom.tailor.domain.search.actions import Actions
from trueloom.tailor.domain.search.mentions import Mentions
from trueloom.tailor.domain.search.profiles import tool_terms
from trueloom.tailor.domain.search.query import Query
from trueloom.tailor.domain.search.ranking import ToolRanking
from trueloom.tailor.domain.search.smalltalk import SmallTalk
from trueloom.tailor.domain.search.tool_index import Example, ToolIndex

# Past this many, one more example from traffic no longer moves a tool.
_ENOUGH_EXAMPLES = 100
_MOST_CALIBRATING, _MOST_HELD_OUT = 10_000, 400
_FAVOUR = 0.12
# When the best match is doubted, the next needs this much more evidence than it would have.
_SECOND_CHOICE = 0.1


@dataclass(frozen=True, slots=True)
class StoredExample:
    """An example as it is stored, with its tools by alias."""

    message: str
    tools: tuple[str, ...]
    vector: Vectors | None = None
    from_traffic: bool = False


@dataclass(frozen=True, slots=True)
class Bias:
    """What is known of some tools, by number, before a text is searched."""

    barred: Sequence[int] = ()
    favoured: Sequence[int] = ()
    doubted: Sequence[int] = ()
    """These keep their rank, but are no evidence that a tool is needed."""


class Toolbox:
    def __init__(
        self,
        catalogue: Catalogue,
        vectors: Vectors | None,
        small_talk: SmallTalk | None,
        stored: Sequence[StoredExample] = (),
    ) -> None:
        self.catalogue = catalogue
        self.actions, self.mentions = Actions(catalogue), Mentions(catalogue)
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

    def rank(self, query: Query, bias: Bias) -> ToolRanking:
        if not self.by_meaning:
            query = replace(query, vector=None)
        match = self.index.match(query)
        merit, evidence = match.merit - query.discount, match.evidence - query.discount
        if bias.favoured:
            merit[bias.favoured] += _FAVOUR
            evidence[bias.favoured] += _FAVOUR
        if bias.barred:
            merit[bias.barred] = evidence[bias.barred] = -np.inf
        misled = int(evidence.argmax()) in bias.doubted
        if bias.doubted:
            evidence[bias.doubted] = np.minimum(evidence[bias.doubted], 0.0)
        best = int(evidence.argmax())
        strength = float(evidence[best]) + query.discount / 2 - _SECOND_CHOICE * misled
        belief = self._abstention.judge(query, strength, self.index.examples_of(best))
        if misled and belief is Belief.NO_TOOL:
            belief = Belief.PROBABLY_NO_TOOL  # So that the model tier is asked.
        return ToolRanking(merit, evidence, belief)

    def barred(self, allow_list: AllowList | None) -> list[int]:
        if allow_list is None:
            return []
        return list(set(range(len(self.catalogue))).difference(self.catalogue.allowed(allow_list)))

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
