"""Puts a turn's tools, sermon and prompts together. Nothing here waits or writes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from trueloom.search.embedder import Vectors
from trueloom.tailor.domain import prompt
from trueloom.tailor.domain.catalogue import CatalogueTool
from trueloom.tailor.domain.fit import Fit, FitRequest, RoutedTool, Skip, StoredState
from trueloom.tailor.domain.intents import fired_lanes
from trueloom.tailor.domain.message.parts import Part
from trueloom.tailor.domain.model_tier import ModelOutcome
from trueloom.tailor.domain.routing import Route, Tier, advised, route, with_kept
from trueloom.tailor.domain.search.query import Query
from trueloom.tailor.domain.search.tool_search import ToolSearch
from trueloom.tailor.domain.tenant_index import TenantIndex


class FitBuilder:
    """Reads the turn at once. Give `search` the vectors of `texts`, and then ask for the rest."""

    def __init__(
        self, turn: FitRequest, state: StoredState, index: TenantIndex, parts: Sequence[Part]
    ) -> None:
        self._turn, self._state, self._rule_book = turn, state, index.rule_book
        self._catalogue, self._pinned = index.toolbox.catalogue, index.rule_book.pinned
        self._hits = fired_lanes(index.lanes, parts)
        self._queries = [(part.text, Query.of_part(part)) for part in parts]
        self._tool_search = ToolSearch(index.toolbox, parts, turn.allow_list)

    def texts(self) -> list[str]:
        own = (text for text, _ in self._queries)
        return list(dict.fromkeys([*own, *self._tool_search.further_texts()]))

    def search(self, vectors: Mapping[str, Vectors | None]) -> None:
        queries = [replace(query, vector=vectors.get(text)) for text, query in self._queries]
        self._ranking = self._tool_search.rank(queries, vectors)
        self._sermon = self._rule_book.sermon(queries)

    def route(self) -> Route:
        return route(self._ranking, self._hits, self._turn.max_tools, abstain=self._turn.abstain)

    def best(self, count: int) -> list[CatalogueTool]:
        return [self._catalogue.tools[number] for number in self._ranking.best(count)]

    def advised(self, unsure: Route, aliases: Sequence[str]) -> Route:
        named = [self._catalogue.by_alias[alias] for alias in aliases]
        return advised(unsure, named, self._turn.max_tools, abstain=self._turn.abstain)

    def fit(
        self, routed: Route, model_outcome: ModelOutcome | None, skipped: Sequence[Skip]
    ) -> Fit:
        tools = self._tools(routed)
        intent = next((hit.lane.intent for hit in self._hits if hit.lane.intent), "")
        return Fit(
            tools=tools,
            sermon=self._sermon,
            granted=self._state.granted,
            stable_prompt=prompt.stable_prompt(self._pinned, sentinel=self._turn.sentinel),
            turn_prompt=self._turn_prompt(tools),
            tier=Tier.LANE if intent else routed.tier,
            intent=intent,
            lanes=[hit.lane.id for hit in self._hits],
            model_outcome=model_outcome,
            skipped=skipped,
        )

    def _tools(self, routed: Route) -> list[RoutedTool]:
        entries = self._catalogue.tools
        picks = sorted(routed.picks, key=lambda pick: pick.number)
        if self._turn.sticky:
            earlier = map(self._catalogue.by_alias.get, self._state.earlier_tools)
            picks = with_kept(
                picks, [n for n in earlier if n is not None and self._ranking.allows(n)]
            )
        picks = [p for p in picks if entries[p.number].alias not in self._turn.offered_tools]
        places = {pick.number: place for place, pick in enumerate(routed.picks)}
        by_merit = sorted(picks, key=lambda pick: places.get(pick.number, len(places)))
        ranks = {pick.number: rank for rank, pick in enumerate(by_merit, start=1)}
        return [RoutedTool(entries[p.number], ranks[p.number], p.tier, p.reason) for p in picks]

    def _turn_prompt(self, tools: Sequence[RoutedTool]) -> str:
        turn, granted = self._turn, self._state.granted
        # The stable part must not vary by conversation, so a pinned rule's exception goes here.
        excepted = {prayer.rule_id for prayer in granted}
        rules = [chosen.rule for chosen in self._sermon]
        rules += [rule for rule in self._pinned if rule.id in excepted]
        aliases = [tool.entry.alias for tool in sorted(tools, key=lambda tool: tool.rank)]
        remind = turn.sentinel and turn.sentinel_compliance < prompt.POOR_COMPLIANCE
        return prompt.turn_prompt(rules, granted, aliases, remind=remind)
