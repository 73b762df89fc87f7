"""Fits one turn: one query and one embedding, side by side, and then work in memory."""

import asyncio
import uuid
from collections.abc import Sequence
from dataclasses import replace

from trueloom.runtime.context import Origin
from trueloom.runtime.fields import without_nul
from trueloom.runtime.postgres.database import Database
from trueloom.tailor import prompt
from trueloom.tailor.fit import MODEL_SKIPS, Fit, RoutedTool, Skip, Turn
from trueloom.tailor.indexes import Indexes, Shelf
from trueloom.tailor.lane_log import LaneLog
from trueloom.tailor.lanes import Hit
from trueloom.tailor.model_tier import SHORTLIST, Advice, ModelTier, Outcome
from trueloom.tailor.query import Query
from trueloom.tailor.reading import Part, parts_of
from trueloom.tailor.routing import Route, Tier, advised, route, with_kept
from trueloom.tailor.sermon import Preached
from trueloom.tailor.store import fits, standing
from trueloom.tailor.store.standing import Standing
from trueloom.tailor.toolbox import Ranking
from trueloom.tailor.vectors import Vectoriser


class Fitter:
    def __init__(
        self,
        database: Database,
        vectoriser: Vectoriser,
        indexes: Indexes,
        log: LaneLog,
        model_tier: ModelTier | None,
    ) -> None:
        self._database, self._vectoriser, self._indexes = database, vectoriser, indexes
        self._log, self._model_tier = log, model_tier

    async def fit(self, tenant: str, turn: Turn) -> Fit:
        parts = parts_of(turn.message, turn.history)
        if turn.sticky or any(part.from_history for part in parts):
            await self._log.flush(tenant)  # These two depend on the conversation's earlier turns.
        state, queries, skipped = await self._prepare(tenant, turn, parts)
        shelf = await self._indexes.at(tenant, state.revisions)
        if shelf.lacks_vectors and not skipped:
            skipped = [Skip.EMBEDDER_UNAVAILABLE]

        hits = _hits(shelf, parts, queries)
        ranking = shelf.toolbox.rank(queries, turn.allow_list)
        routed = route(ranking, hits, turn.max_tools, abstain=turn.abstain)
        advice = await self._advice(turn, parts, state, shelf, ranking) if routed.unsure else None
        if advice and advice.outcome in MODEL_SKIPS:
            skipped.append(MODEL_SKIPS[advice.outcome])
        elif advice:
            named = [shelf.toolbox.catalogue.by_alias[alias] for alias in advice.aliases]
            routed = advised(routed, named, turn.max_tools, abstain=turn.abstain)

        tools = _tools(turn, state, shelf, ranking, routed)
        sermon = shelf.rule_book.sermon(queries)
        intent = next((hit.lane.intent for hit in hits if hit.lane.intent), "")
        fit = Fit(
            tools=tools,
            sermon=sermon,
            granted=state.granted,
            stable_prompt=prompt.stable_prompt(shelf.rule_book.pinned, sentinel=turn.sentinel),
            turn_prompt=_turn_prompt(turn, state, shelf, sermon, tools),
            tier=Tier.LANE if intent else routed.tier,
            intent=intent,
            lanes=[hit.lane.id for hit in hits],
            model_outcome=advice.outcome if advice else None,
            skipped=skipped,
        )
        self._log.add(_log_entry(tenant, turn, parts, fit))
        if turn.sticky:
            await self._log.flush(tenant)  # The next turn may go to another replica.
        return fit

    async def _prepare(
        self, tenant: str, turn: Turn, parts: Sequence[Part]
    ) -> tuple[Standing, list[Query], list[Skip]]:
        texts = [part.text for part in parts]
        if self._vectoriser.outside:
            state = await self._standing(tenant, turn)
            if _is_private(turn, parts, state):
                return state, _queries(parts), [Skip.EMBEDDER_PRIVATE]
            queries, vectors = _queries(parts), await self._vectoriser.of_messages(texts)
        else:
            embedding = asyncio.ensure_future(self._vectoriser.of_messages(texts))
            await asyncio.sleep(0)  # Lets the slow part start first.
            state, queries = await self._standing(tenant, turn), _queries(parts)
            vectors = await embedding
        queries = [replace(q, vector=vector) for q, vector in zip(queries, vectors, strict=True)]
        return state, queries, [Skip.EMBEDDER_UNAVAILABLE] if vectors[0] is None else []

    async def _standing(self, tenant: str, turn: Turn) -> Standing:
        async with self._database.read("tailor.standing") as sql:
            return await standing.read(sql, tenant, turn.context.conversation_id)

    async def _advice(
        self, turn: Turn, parts: Sequence[Part], state: Standing, shelf: Shelf, ranking: Ranking
    ) -> Advice | None:
        if self._model_tier is None:
            return None
        if _is_private(turn, parts, state):
            return Advice(Outcome.PRIVATE)
        shortlist = [shelf.toolbox.catalogue.tools[number] for number in ranking.best(SHORTLIST)]
        return await self._model_tier.ask("\n".join(part.text for part in parts), shortlist)


def _is_private(turn: Turn, parts: Sequence[Part], state: Standing) -> bool:
    """An open turn that leans on its history may be quoting a private one."""
    leans = any(part.from_history for part in parts)
    return turn.context.private or (leans and state.had_private_turn)


def _queries(parts: Sequence[Part]) -> list[Query]:
    return [Query.of(part.text, discount=part.discount) for part in parts]


def _hits(shelf: Shelf, parts: Sequence[Part], queries: Sequence[Query]) -> list[Hit]:
    """Lanes fire on the request, not on what was pasted. An intent needs the user's own words."""
    hits: dict[str, Hit] = {}
    for part, query in zip(parts, queries, strict=True):
        if part.fires_lanes:
            for hit in shelf.lanes.fired_by(query.words):
                if not (part.from_history and hit.lane.intent):
                    hits.setdefault(hit.lane.id, hit)
    return list(hits.values())


def _tools(
    turn: Turn, state: Standing, shelf: Shelf, ranking: Ranking, routed: Route
) -> list[RoutedTool]:
    catalogue = shelf.toolbox.catalogue
    picks = sorted(routed.picks, key=lambda pick: pick.number)
    if turn.sticky:
        earlier = (catalogue.by_alias.get(alias) for alias in state.earlier_tools)
        picks = with_kept(picks, [n for n in earlier if n is not None and ranking.allows(n)])
    picks = [pick for pick in picks if catalogue.tools[pick.number].alias not in turn.offered_tools]
    by_merit = [pick for pick in routed.picks if pick in picks]
    by_merit += [pick for pick in picks if pick.tier is Tier.NONE]
    return [
        RoutedTool(catalogue.tools[pick.number], by_merit.index(pick) + 1, pick.tier, pick.reason)
        for pick in picks
    ]


def _turn_prompt(
    turn: Turn,
    state: Standing,
    shelf: Shelf,
    sermon: Sequence[Preached],
    tools: Sequence[RoutedTool],
) -> str:
    # The stable part must not vary by conversation, so a pinned rule's exception is shown here.
    excepted = {prayer.rule_id for prayer in state.granted}
    rules = [preached.rule for preached in sermon]
    rules += [rule for rule in shelf.rule_book.pinned if rule.id in excepted]
    aliases = [tool.entry.alias for tool in sorted(tools, key=lambda tool: tool.rank)]
    remind = turn.sentinel and turn.sentinel_compliance < prompt.POOR_COMPLIANCE
    return prompt.turn_prompt(rules, state.granted, aliases, remind=remind)


def _log_entry(tenant: str, turn: Turn, parts: Sequence[Part], fit: Fit) -> fits.Entry:
    context = replace(turn.context, turn_id=turn.context.turn_id or uuid.uuid4().hex)
    follows_up = any(part.from_history for part in parts)
    message = without_nul(turn.message if follows_up else parts[0].text)
    # Text without a conversation could never be erased.
    may_keep = not context.private and bool(context.conversation_id)
    teachable = not follows_up and context.origin in (Origin.HUMAN, Origin.RETRY)
    return fits.Entry(tenant, context, message if may_keep else None, teachable, fit)
