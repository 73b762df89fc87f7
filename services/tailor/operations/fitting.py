"""Fits one turn: the embedding and one query side by side, and then work in memory."""

import asyncio
import uuid
from collections.abc import Sequence
from dataclasses import replace

from trueloom.runtime.context import Origin
from trueloom.runtime.fields import without_nul
from trueloom.runtime.postgres.database import Database
from trueloom.search.embedder import Vectors
from trueloom.tailor.domain.fit import MODEL_SKIPS, Fit, FitRequest, Skip, StoredState
from trueloom.tailor.domain.fit_builder import FitBuilder
from trueloom.tailor.domain.message.parts import Part, parts_of
from trueloom.tailor.domain.model_tier import SHORTLIST, Advice, ModelOutcome
from trueloom.tailor.domain.vectors import Vectoriser
from trueloom.tailor.operations.indexes import Indexes
from trueloom.tailor.operations.lane_log import LaneLog
from trueloom.tailor.operations.model_tier import ModelTier
from trueloom.tailor.store import fits
from trueloom.tailor.store.state import read_state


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

    async def fit(self, tenant: str, turn: FitRequest) -> Fit:
        parts = parts_of(turn.message, turn.history)
        texts = [part.text for part in parts]
        # A local encoder is the slow part, so it starts first and the reading is done beside it.
        early = [] if self._vectoriser.outside else texts
        embedding = asyncio.ensure_future(self._vectors_of(early))
        await asyncio.sleep(0)
        state = await self._state(tenant, turn)
        index = await self._indexes.at(tenant, state.revisions)
        builder = FitBuilder(turn, state, index, parts)

        if self._vectoriser.outside and _is_private(turn, parts, state):
            vectors, skipped = await embedding, [Skip.EMBEDDER_PRIVATE]
        else:
            late = [text for text in builder.texts() if text not in early]
            vectors = await self._vectors_of(late) | await embedding
            degraded = index.lacks_vectors or any(v is None for v in vectors.values())
            skipped = [Skip.EMBEDDER_UNAVAILABLE] if degraded else []

        builder.search(vectors)
        routed = builder.route()
        advice = await self._advice(turn, parts, state, builder) if routed.unsure else None
        if advice and advice.outcome in MODEL_SKIPS:
            skipped.append(MODEL_SKIPS[advice.outcome])
        elif advice:
            routed = builder.advised(routed, advice.aliases)

        fit = builder.fit(routed, advice.outcome if advice else None, skipped)
        self._log.add(_log_entry(tenant, turn, parts, fit))
        if turn.sticky or turn.context.private:
            await self._log.flush(tenant)  # The next turn depends on this row, on any replica.
        return fit

    async def _vectors_of(self, texts: Sequence[str]) -> dict[str, Vectors | None]:
        # A blank has a vector too, which lies near any tool that says little of itself.
        texts = [text for text in texts if text]
        vectors = await self._vectoriser.of_messages(texts) if texts else []
        return dict(zip(texts, vectors, strict=True))

    async def _state(self, tenant: str, turn: FitRequest) -> StoredState:
        async with self._database.read("tailor.state") as sql:
            return await read_state(
                sql, tenant, turn.context.conversation_id, turn.context.actor_id
            )

    async def _advice(
        self, turn: FitRequest, parts: Sequence[Part], state: StoredState, builder: FitBuilder
    ) -> Advice | None:
        if self._model_tier is None:
            return None
        if _is_private(turn, parts, state):
            return Advice(ModelOutcome.PRIVATE)
        return await self._model_tier.ask(
            "\n".join(part.text for part in parts), builder.best(SHORTLIST)
        )


def _is_private(turn: FitRequest, parts: Sequence[Part], state: StoredState) -> bool:
    """An open turn that leans on its history may be quoting a private one."""
    leans = any(part.from_history for part in parts)
    return turn.context.private or (leans and state.private_history)


def _log_entry(tenant: str, turn: FitRequest, parts: Sequence[Part], fit: Fit) -> fits.Entry:
    context = replace(turn.context, turn_id=turn.context.turn_id or uuid.uuid4().hex)
    follows_up = any(part.from_history for part in parts)
    message = without_nul(turn.message if follows_up else parts[0].text)
    # Text without a conversation could never be erased.
    may_keep = not context.private and bool(context.conversation_id)
    teachable = not follows_up and context.origin in (Origin.HUMAN, Origin.RETRY)
    return fits.Entry(tenant, context, message if may_keep else None, teachable, fit)
