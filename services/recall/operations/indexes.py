"""This replica's indexes, each brought up to the clock that a request has read."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass, field
from functools import partial

from trueloom.recall import metrics
from trueloom.recall.domain.search.index import Index
from trueloom.recall.store import passages
from trueloom.recall.store.notebooks import Version
from trueloom.runtime.postgres.database import Database

# Indexing a page holds the event loop, for about 20 ms at this size.
_PAGE = 200
_PAGE_SECONDS = 30.0
_TOLERATED_DEAD_ROWS = 1000


@dataclass(slots=True)
class _Follower:
    index: Index
    clock: int = 0
    counted_bytes: int = 0
    cursor: passages.Cursor = field(default_factory=lambda: passages.Cursor(0, 0))
    load: asyncio.Task[None] | None = None

    @property
    def loading(self) -> bool:
        return self.load is not None and not self.load.done()

    @property
    def mostly_dead(self) -> bool:
        return self.index.dead > max(_TOLERATED_DEAD_ROWS, self.index.size // 2)


class Indexes:
    """Keyed by notebook, which belongs to one tenant and to one space or one actor."""

    def __init__(self, database: Database, budget_bytes: int) -> None:
        self._database = database
        self._budget_bytes = budget_bytes
        self._held_bytes = 0
        self._followers: OrderedDict[int, _Follower] = OrderedDict()

    async def current(self, version: Version) -> Index:
        """An index that has every write up to `version`. A load goes on if its caller leaves."""
        follower = self._followers.get(version.notebook_id)
        if follower is None or (follower.mostly_dead and not follower.loading):
            self._held_bytes -= follower.counted_bytes if follower else 0
            follower = self._followers[version.notebook_id] = _Follower(Index(version.notebook_id))
        self._followers.move_to_end(version.notebook_id)
        while follower.clock < version.clock:
            if follower.load is None or follower.load.done():
                follower.load = asyncio.create_task(self._catch_up(follower, version))
                follower.load.add_done_callback(partial(self._loaded, follower))
            await asyncio.shield(follower.load)
        return follower.index

    async def aclose(self) -> None:
        loads = [follower.load for follower in self._followers.values() if follower.load]
        for load in loads:
            load.cancel()
        await asyncio.gather(*loads, return_exceptions=True)

    async def _catch_up(self, follower: _Follower, version: Version) -> None:
        while follower.clock < version.clock:
            async with self._database.read("recall.changes", timeout=_PAGE_SECONDS) as sql:
                changes = await passages.changes(sql, version.notebook_id, follower.cursor, _PAGE)
            for cursor, entry in changes:
                follower.index.put(entry)
                follower.cursor = cursor
            if len(changes) < _PAGE:
                follower.clock = version.clock

    def _loaded(self, follower: _Follower, load: asyncio.Task[None]) -> None:
        if not load.cancelled():
            load.exception()  # Marks it as seen, since no one may be waiting any more.
        if self._followers.get(follower.index.notebook_id) is follower:
            self._held_bytes += follower.index.nbytes - follower.counted_bytes
            follower.counted_bytes = follower.index.nbytes
        if self._held_bytes > self._budget_bytes:
            self._evict()
        metrics.INDEX_BYTES.set(self._held_bytes)

    def _evict(self) -> None:
        """The least recently searched go. One search's two notebooks stay, and any being loaded."""
        for notebook_id in list(self._followers)[:-2]:
            if self._held_bytes <= self._budget_bytes:
                return
            if not self._followers[notebook_id].loading:
                self._held_bytes -= self._followers.pop(notebook_id).counted_bytes
                metrics.EVICTIONS.inc()
