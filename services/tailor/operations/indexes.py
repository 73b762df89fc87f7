"""Each replica's copy of a tenant's catalogue, rules and lanes, kept to the database's revisions.

A turn is never served from an index older than the revisions that it read. A learned example is
added to the index in place; any other change builds its part anew, in a thread.
"""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from trueloom.runtime.postgres.database import Database
from trueloom.tailor.domain.catalogue import Catalogue
from trueloom.tailor.domain.lanes import LaneMap
from trueloom.tailor.domain.search.toolbox import StoredExample, Toolbox
from trueloom.tailor.domain.sermon import RuleBook
from trueloom.tailor.domain.tenant_index import Revisions, TenantIndex
from trueloom.tailor.domain.vectors import Vectoriser
from trueloom.tailor.store import examples, lanes, rules, tools
from trueloom.tailor.store.state import read_state

_LOAD_SECONDS = 60
# Examples that expire advance no revision, so they leave memory when the index turns this old.
_OLDEST_SECONDS = 24 * 3600


@dataclass(slots=True)
class _Slot:
    index: TenantIndex | None = None
    built_at: float = 0.0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Indexes:
    def __init__(self, database: Database, vectoriser: Vectoriser) -> None:
        self._database, self._vectoriser = database, vectoriser
        self._slots: dict[str, _Slot] = defaultdict(_Slot)

    def loaded(self) -> dict[str, TenantIndex]:
        return {tenant: slot.index for tenant, slot in self._slots.items() if slot.index}

    async def at(self, tenant: str, revisions: Revisions) -> TenantIndex:
        index = self._slots[tenant].index
        if index and self._serves(index, revisions):
            return index
        # A caller that gives up must not waste the build: the next would start it again.
        return await asyncio.shield(self._catch_up(tenant, revisions))

    async def recalibrate(self, tenant: str) -> None:
        """Rebuilds an index that has outgrown its floor, while turns go on using the old one."""
        slot = self._slots[tenant]
        old = slot.index
        if not old or not (
            old.toolbox.outgrown or time.monotonic() - slot.built_at > _OLDEST_SECONDS
        ):
            return
        toolbox = await self._toolbox(tenant, old.revisions)
        async with slot.lock:
            if slot.index and slot.index.toolbox is old.toolbox:
                await self._teach(tenant, toolbox, old.revisions, slot.index.revisions)
                lane_map = await self._lanes(tenant, toolbox.catalogue)
                slot.index = replace(slot.index, toolbox=toolbox, lanes=lane_map)
                slot.built_at = time.monotonic()

    def _serves(self, index: TenantIndex, wanted: Revisions) -> bool:
        return index.revisions == wanted and index.by_meaning == bool(self._vectoriser.small_talk)

    async def _catch_up(self, tenant: str, wanted: Revisions) -> TenantIndex:
        slot = self._slots[tenant]
        async with slot.lock:
            if slot.index and self._serves(slot.index, wanted):
                return slot.index
            # Read again: others may have moved on meanwhile, or a restore may have moved back.
            async with self._database.read("tailor.revisions") as sql:
                revisions = (await read_state(sql, tenant)).revisions
            index = await self._updated(tenant, slot.index, revisions)
            if not slot.index or index.toolbox is not slot.index.toolbox:
                slot.built_at = time.monotonic()
            slot.index = index
            return index

    async def _updated(self, tenant: str, old: TenantIndex | None, now: Revisions) -> TenantIndex:
        by_meaning = bool(self._vectoriser.small_talk)
        if not old or old.by_meaning != by_meaning or now.examples < old.revisions.examples:
            toolbox = await self._toolbox(tenant, now)
            lane_map = await self._lanes(tenant, toolbox.catalogue)
            return TenantIndex(now, toolbox, await self._rule_book(tenant), lane_map, by_meaning)
        was, index = old.revisions, replace(old, revisions=now)
        if now.rules != was.rules:
            index = replace(index, rule_book=await self._rule_book(tenant))
        if now.tools != was.tools:
            index = replace(index, toolbox=await self._toolbox(tenant, now))
        if now.tools != was.tools or now.lanes != was.lanes:
            index = replace(index, lanes=await self._lanes(tenant, index.toolbox.catalogue))
        if now.tools == was.tools:
            # Last, since it changes the old index: nothing may fail after it.
            await self._teach(tenant, index.toolbox, was, now)
        return index

    async def _teach(self, tenant: str, toolbox: Toolbox, was: Revisions, now: Revisions) -> None:
        if now.examples > was.examples:
            toolbox.learn(await self._examples(tenant, was.examples, now.examples))

    async def _examples(self, tenant: str, after: int, through: int) -> list[StoredExample]:
        identity = self._vectoriser.identity
        async with self._database.read("tailor.load_examples", timeout=_LOAD_SECONDS) as sql:
            return await examples.load(sql, tenant, identity, after=after, through=through)

    async def _toolbox(self, tenant: str, revisions: Revisions) -> Toolbox:
        async with self._database.read("tailor.load_tools", timeout=_LOAD_SECONDS) as sql:
            stored = await tools.load(sql, tenant, self._vectoriser.identity)
        learned = await self._examples(tenant, 0, revisions.examples)
        rows = [vector for _, vector in stored if vector is not None]
        vectors = np.array(rows) if rows and len(rows) == len(stored) else None
        catalogue = Catalogue(entry for entry, _ in stored)
        small_talk = self._vectoriser.small_talk
        return await asyncio.to_thread(Toolbox, catalogue, vectors, small_talk, learned)

    async def _rule_book(self, tenant: str) -> RuleBook:
        async with self._database.read("tailor.load_rules", timeout=_LOAD_SECONDS) as sql:
            active = await rules.active(sql, tenant, self._vectoriser.identity)
        return await asyncio.to_thread(RuleBook, active, self._vectoriser.small_talk)

    async def _lanes(self, tenant: str, catalogue: Catalogue) -> LaneMap:
        async with self._database.read("tailor.load_lanes") as sql:
            stored = await lanes.load(sql, tenant)
        return await asyncio.to_thread(LaneMap, stored.values(), catalogue)
