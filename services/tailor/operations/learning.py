"""Learns from the tools that turns really called."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from trueloom.formats.tools import ToolCall, ToolOutcome
from trueloom.runtime.context import TurnContext
from trueloom.runtime.errors import NotFound
from trueloom.runtime.postgres.database import Database
from trueloom.runtime.postgres.schema import Connection
from trueloom.tailor.domain.graduation import Sighting, candidate_words, graduate
from trueloom.tailor.domain.lanes import Lane
from trueloom.tailor.domain.search.toolbox import StoredExample, Toolbox
from trueloom.tailor.domain.vectors import Vectoriser
from trueloom.tailor.operations.indexes import Indexes
from trueloom.tailor.operations.lane_log import LaneLog
from trueloom.tailor.store import erasure, examples, fits, lanes, tenants
from trueloom.tailor.store.state import read_state

# Another replica may have fitted the turn and not yet written its row.
_PAUSES_SECONDS = (0.03, 0.07, 0.2, 0.7)


@dataclass(frozen=True, slots=True)
class Learned:
    example_added: bool = False
    learned_lanes: Sequence[str] = ()
    demoted_lanes: Sequence[str] = ()


class Learner:
    def __init__(
        self, database: Database, vectoriser: Vectoriser, indexes: Indexes, log: LaneLog
    ) -> None:
        self._database, self._vectoriser = database, vectoriser
        self._indexes, self._log = indexes, log

    async def report(self, tenant: str, context: TurnContext, calls: Sequence[ToolCall]) -> Learned:
        logged, toolbox = await self._fitted(tenant, context)
        if logged.reported:
            return Learned()
        worked = [call for call in calls if call.outcome in (None, ToolOutcome.SUCCEEDED)]
        numbers = sorted({n for c in worked if (n := toolbox.catalogue.one(c.name)) is not None})
        used = tuple(toolbox.catalogue.tools[number].alias for number in numbers)
        # Calls that all failed say neither that the tools were right nor that they were wrong.
        message = None if context.private or (calls and not worked) else logged.teachable_message
        # An agent may skip a tool that it needed, so "none" takes the model tier's word as well.
        confirmed = used or (logged.model_found_none and not calls)
        example = None
        if message and confirmed and toolbox.wants_example(numbers):
            (vector,) = await self._vectoriser.of_messages([message])
            example = StoredExample(message, used, vector)

        async with self._database.transaction("tailor.report") as sql:
            await tenants.hold_off_erasure(sql, tenant)
            await erasure.refuse_if_erased(sql, tenant, context)
            if not await fits.report(sql, tenant, context, used) or not message:
                return Learned()
            sighting = Sighting(context.conversation_id, used, context.actor_id)
            changed = await _graduate(sql, tenant, message, sighting, toolbox)
            added = example is not None and await examples.add_learned(
                sql, tenant, context, example, self._vectoriser.identity
            )
        learned = [lane.id for lane in changed if not lane.demoted]
        return Learned(added, learned, [lane.id for lane in changed if lane.demoted])

    async def _fitted(self, tenant: str, context: TurnContext) -> tuple[fits.Logged, Toolbox]:
        await self._log.flush(tenant)
        for pause in (0, *_PAUSES_SECONDS):
            await asyncio.sleep(pause)
            async with self._database.read("tailor.find_turn") as sql:
                if not (logged := await fits.find(sql, tenant, context)):
                    await erasure.refuse_if_erased(sql, tenant, context)
                    continue
                revisions = (await read_state(sql, tenant)).revisions
            return logged, (await self._indexes.at(tenant, revisions)).toolbox
        raise NotFound("no such turn was fitted; call FitTurn first", field="context.turn_id")


async def _graduate(
    sql: Connection, tenant: str, message: str, sighting: Sighting, toolbox: Toolbox
) -> list[Lane]:
    words = candidate_words(message)
    await lanes.add_sightings(sql, tenant, words, sighting)
    sightings = await lanes.latest_sightings(sql, tenant, words)

    async def changes() -> list[Lane]:
        known = await lanes.by_id(sql, tenant, words)
        return graduate(words, sightings, known, toolbox.commonness)

    if not await changes():
        return []
    # Judged again under the lock, or this could bring back a lane that is being deleted.
    await tenants.lock(sql, tenant)
    changed = await changes()
    await lanes.save(sql, tenant, changed)
    return changed
