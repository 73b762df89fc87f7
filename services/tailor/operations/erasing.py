"""Erases a conversation or a person, unlearns what they taught, and clears replicas' memory."""

from dataclasses import dataclass

from trueloom.runtime.postgres.database import Database
from trueloom.runtime.postgres.schema import Connection
from trueloom.search.lexical import forget_words
from trueloom.tailor.domain.graduation import earned_tools
from trueloom.tailor.domain.lanes import LaneKind
from trueloom.tailor.operations.indexes import Indexes
from trueloom.tailor.operations.lane_log import LaneLog
from trueloom.tailor.store import erasure, lanes, tenants
from trueloom.tailor.store.state import read_state

_SECONDS = 600


@dataclass(frozen=True, slots=True)
class ErasedRows:
    erased_turns: int
    erased_prayers: int
    erased_examples: int
    erased_lanes: int


class TurnEraser:
    def __init__(self, database: Database, indexes: Indexes, log: LaneLog) -> None:
        self._database, self._indexes, self._log = database, indexes, log
        self._erasures_seen: dict[str, int] = {}

    async def erase_conversation(self, tenant: str, conversation_id: str) -> None:
        async with self._database.transaction("tailor.erase", timeout=_SECONDS) as sql:
            await tenants.lock_for_erasure(sql, tenant)
            deleted = await erasure.erase_conversation(sql, tenant, conversation_id)
            await _unlearn(sql, tenant, deleted)

    async def erase_actor(self, tenant: str, actor_id: str) -> ErasedRows:
        """The tombstone commits first, so that the slow search for their rows needs no lock."""
        await self._log.flush(tenant)
        async with self._database.transaction("tailor.mark_erased", timeout=_SECONDS) as sql:
            await tenants.lock_for_erasure(sql, tenant)
            await erasure.mark_actor(sql, tenant, actor_id)
        async with self._database.read("tailor.find_actor", timeout=_SECONDS) as sql:
            conversations = await erasure.conversations_of(sql, tenant, actor_id)
        async with self._database.transaction("tailor.erase_actor", timeout=_SECONDS) as sql:
            await tenants.lock_for_erasure(sql, tenant)
            deleted = await erasure.erase_actor_from(sql, tenant, actor_id, conversations)
            unlearned = await _unlearn(sql, tenant, deleted)
        return ErasedRows(deleted.turns, deleted.prayers, deleted.examples, unlearned)

    async def clear_memory(self) -> None:
        """Drops what this replica holds of anything that any replica has erased."""
        async with self._database.read("tailor.erasures") as sql:
            counts = await erasure.counts_by_tenant(sql)
        if counts == self._erasures_seen:
            return
        for tenant in counts.keys() & self._indexes.loaded().keys():
            if counts[tenant] != self._erasures_seen.get(tenant):
                async with self._database.read("tailor.revisions") as sql:
                    state = await read_state(sql, tenant)
                await self._indexes.at(tenant, state.revisions)
        forget_words()
        self._erasures_seen = counts


async def _unlearn(sql: Connection, tenant: str, deleted: erasure.Deleted) -> int:
    """Returns how many learned lanes are no longer earned without the deleted turns."""
    if deleted.examples:
        await tenants.advance(sql, tenant, "tools")
    known = await lanes.by_id(sql, tenant, deleted.sighted_lanes)
    resting = [key for key, lane in known.items() if lane and lane.kind is LaneKind.LEARNED]
    left = await lanes.latest_sightings(sql, tenant, resting)
    if unearned := [key for key in resting if not earned_tools(left.get(key, ()))]:
        await lanes.unlearn(sql, tenant, unearned)
    return len(unearned)
