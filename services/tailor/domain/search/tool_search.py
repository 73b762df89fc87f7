"""Ranks the tools for one turn.

Most turns are ranked by the vectors of their parts alone. A message that declines something, asks
for several things, names a family of tools or leans on a vague verb needs a few more, which
`further_texts` lists. Without those vectors, words alone decide.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from trueloom.search.embedder import Vectors
from trueloom.search.lexical import terms
from trueloom.tailor.domain.catalogue import AllowList
from trueloom.tailor.domain.message.clauses import clauses_of
from trueloom.tailor.domain.message.parts import Part
from trueloom.tailor.domain.search.abstention import Belief
from trueloom.tailor.domain.search.actions import Command, command_in
from trueloom.tailor.domain.search.declining import declined_tools
from trueloom.tailor.domain.search.objects import drawn_by_verb, misfits, noun_first
from trueloom.tailor.domain.search.query import Query
from trueloom.tailor.domain.search.ranking import ToolRanking, shared_out, strongest
from trueloom.tailor.domain.search.toolbox import Bias, Toolbox

# A longer request is more often a detail of another than a task of its own.
_TERSE_WORDS = 8
_PRONOUN = re.compile(r"\b(?:it|its|that|them|one)\b", re.IGNORECASE)


class ToolSearch:
    def __init__(
        self, toolbox: Toolbox, parts: Sequence[Part], allow_list: AllowList | None
    ) -> None:
        self._toolbox, self._parts = toolbox, parts
        self._barred = toolbox.barred(allow_list)
        self._family, text = toolbox.mentions.family_in(parts[0].text)
        if not terms(text):
            text = parts[0].text
        self._lead = clauses_of(text)
        # What an earlier message declined or named does not outlast a new request.
        current = [part for part in parts[1:] if part.from_history == parts[0].from_history]
        self._others = [clauses_of(part.text) for part in current]
        self._declined = [act for each in (self._lead, *self._others) for act in each.declined]
        self._several = self._lead.requests if len(self._lead.requests) > 1 else ()
        self._commands = {
            request: command for request in self._lead.requests if (command := command_in(request))
        }
        self._doubtful = self._doubtful_commands()

    def further_texts(self) -> list[str]:
        if not self._toolbox.by_meaning:
            return []
        texts = [self._lead.wanted, *self._several, *self._declined]
        for command in self._doubtful.values():
            texts += [command.verb, command.object]
        return texts

    def rank(self, queries: Sequence[Query], vectors: Mapping[str, Vectors | None]) -> ToolRanking:
        """`queries` are those of the parts, and `vectors` those of the further texts."""
        if len(self._barred) == len(self._toolbox.catalogue):
            nothing = np.full(len(self._barred), -np.inf)
            return ToolRanking(nothing, nothing, Belief.NO_TOOL)
        self._queries, self._vectors = queries, vectors
        bias = Bias(self._barred, self._family, self._doubted_tools())
        wanted = " ".join(each.wanted for each in (self._lead, *self._others))
        ranking = self._rank_requests(self._lead.wanted, bias)
        if self._declined:
            acts = {act: self._toolbox.rank(self._query(act), Bias()) for act in self._declined}
            declined = declined_tools(self._toolbox, acts, wanted, ranking)
            bias = replace(bias, barred=[*bias.barred, *declined])
            ranking = self._rank_after_declining(bias, any_declined=bool(declined))
        ranking = self._with_other_parts(ranking, bias)
        named = (ranking.in_order(tools)[:1] for tools in self._toolbox.mentions.tools_in(wanted))
        return replace(ranking, named=tuple(number for best in named for number in best))

    def _rank_requests(self, text: str, bias: Bias) -> ToolRanking:
        whole = self._toolbox.rank(self._query(text), bias)
        if not self._several:
            return self._noun_first(whole, next(iter(self._lead.requests), ""))
        each = [self._toolbox.rank(self._query(request), bias) for request in self._several]
        terse = all(len(request.split()) <= _TERSE_WORDS for request in self._several)
        return shared_out(whole, [*map(self._noun_first, each, self._several)], evenly=terse)

    def _rank_after_declining(self, bias: Bias, *, any_declined: bool) -> ToolRanking:
        lead = self._lead
        ranking = self._rank_requests(lead.wanted, bias)
        as_written = self._toolbox.rank(self._queries[0], bias)
        # In "don't cancel my flight, see if it's late" the subject is in the declined clause.
        leans = lead.requests and (_PRONOUN.search(lead.wanted) or not ranking.found(1))
        if leans or not any_declined:
            return strongest([ranking, as_written])
        return ranking

    def _with_other_parts(self, lead: ToolRanking, bias: Bias) -> ToolRanking:
        rankings = [lead]
        for part, query in zip(self._parts[1:], self._queries[1:], strict=True):
            ranking = self._toolbox.rank(query, Bias(bias.barred))
            held_back = part.pasted and lead.belief.wants_tools
            rankings.append(ranking.behind(lead) if held_back else ranking)
        return strongest(rankings)

    def _query(self, text: str) -> Query:
        if text == self._parts[0].text:
            return self._queries[0]
        return replace(Query.of(text, self._vectors.get(text)), discount=self._parts[0].discount)

    def _noun_first(self, ranking: ToolRanking, request: str) -> ToolRanking:
        return noun_first(self._toolbox, self._commands.get(request), ranking)

    def _doubtful_commands(self) -> dict[str, Command]:
        """The commands whose verb may mislead, by the text that each is searched as."""
        # Without an article, and from someone who types no capitals, a noun may be a name.
        types_capitals = self._parts[0].text[:1].isupper()
        return {
            request if self._several else self._lead.wanted: command
            for request, command in self._commands.items()
            if (command.article or types_capitals)
            and not self._family
            and sum(command.action in terms(other) for other in self._several) <= 1
            and drawn_by_verb(self._toolbox, command)
        }

    def _doubted_tools(self) -> list[int]:
        doubted: list[int] = []
        for text, command in self._doubtful.items():
            whole, verb, noun = map(self._vectors.get, (text, command.verb, command.object))
            if whole is not None and verb is not None and noun is not None:
                doubted += misfits(self._toolbox, command, whole, verb, noun)
        return doubted
