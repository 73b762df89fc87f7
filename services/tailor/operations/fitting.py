"""Fits one turn: one query and one embedding, side by side, and then work in memory."""

import asyncio
import uuid
from collections.abc import Sequence
from dataclasses import replace

from trueloom.runtime.context import Origin
from trueloom.runtime.fields import without_nul
from trueloom.runtime.postgres.database import Database
from trueloom.tailor.domain.cutting import Cutter
from trueloom.tailor.domain.fit import MODEL_SKIPS, Fit, Skip, Standing, Turn
from trueloom.tailor.domain.model_tier import SHORTLIST, Advice, Outcome
from trueloom.tailor.domain.query import Query
from trueloom.tailor.domain.reading import Part, parts_of
from trueloom.tailor.domain.vectors import Vectoriser
from trueloom.tailor.operations.indexes import Indexes
from trueloom.tailor.operations.lane_log import LaneLog
from trueloom.tailor.operations.model_tier import ModelTier
from trueloom.tailor.store import fits, standing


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
        state, queries, skipped = await self._prepare(tenant, turn, parts)
        shelf = await self._indexes.at(tenant, state.revisions)
        if shelf.lacks_vectors and not skipped:
            skipped = [Skip.EMBEDDER_UNAVAILABLE]

        cutter = Cutter(turn, state, shelf, parts, queries)
        routed = cutter.route()
        advice = await self._advice(turn, parts, state, cutter) if routed.unsure else None
        if advice and advice.outcome in MODEL_SKIPS:
            skipped.append(MODEL_SKIPS[advice.outcome])
        elif advice:
            routed = cutter.advised(routed, advice.aliases)

        fit = cutter.fit(routed, advice.outcome if advice else None, skipped)
        self._log.add(_log_entry(tenant, turn, parts, fit))
        if turn.sticky or turn.context.private:
            await self._log.flush(tenant)  # The next turn depends on this row, on any replica.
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
        # A blank has a vector too, which lies near any tool that says little of itself.
        queries = [
            replace(query, vector=vector) if text else query
            for query, vector, text in zip(queries, vectors, texts, strict=True)
        ]
        return state, queries, [Skip.EMBEDDER_UNAVAILABLE] if vectors[0] is None else []

    async def _standing(self, tenant: str, turn: Turn) -> Standing:
        async with self._database.read("tailor.standing") as sql:
            return await standing.read(sql, tenant, turn.context.conversation_id)

    async def _advice(
        self, turn: Turn, parts: Sequence[Part], state: Standing, cutter: Cutter
    ) -> Advice | None:
        if self._model_tier is None:
            return None
        if _is_private(turn, parts, state):
            return Advice(Outcome.PRIVATE)
        return await self._model_tier.ask(
            "\n".join(part.text for part in parts), cutter.best(SHORTLIST)
        )


def _is_private(turn: Turn, parts: Sequence[Part], state: Standing) -> bool:
    """An open turn that leans on its history may be quoting a private one."""
    leans = any(part.from_history for part in parts)
    return turn.context.private or (leans and state.private_history)


def _queries(parts: Sequence[Part]) -> list[Query]:
    return [Query.of_part(part) for part in parts]


def _log_entry(tenant: str, turn: Turn, parts: Sequence[Part], fit: Fit) -> fits.Entry:
    context = replace(turn.context, turn_id=turn.context.turn_id or uuid.uuid4().hex)
    follows_up = any(part.from_history for part in parts)
    message = without_nul(turn.message if follows_up else parts[0].text)
    # Text without a conversation could never be erased.
    may_keep = not context.private and bool(context.conversation_id)
    teachable = not follows_up and context.origin in (Origin.HUMAN, Origin.RETRY)
    return fits.Entry(tenant, context, message if may_keep else None, teachable, fit)
