"""This replica's indexes, each brought up to the clock that a request has read."""

import asyncio
from collections import OrderedDict
from dataclasses import dataclass, field

from trueloom.recall import metrics
from trueloom.recall.search.index import Index
from trueloom.recall.store import passages
from trueloom.recall.store.shelves import Version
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
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def mostly_dead(self) -> bool:
        return self.index.dead > max(_TOLERATED_DEAD_ROWS, self.index.size // 2)


class Indexes:
    """Keyed by shelf, which belongs to one tenant and to one space or one actor."""

    def __init__(self, database: Database, budget_bytes: int) -> None:
        self._database = database
        self._budget_bytes = budget_bytes
        self._held_bytes = 0
        self._followers: OrderedDict[int, _Follower] = OrderedDict()

    async def current(self, version: Version) -> Index:
        """An index that has every write up to `version`. A cancelled call keeps its progress."""
        follower = self._followers.get(version.shelf_id)
        if follower is None or follower.mostly_dead:
            self._held_bytes -= follower.counted_bytes if follower else 0
            follower = self._followers[version.shelf_id] = _Follower(Index(version.shelf_id))
        self._followers.move_to_end(version.shelf_id)
        if follower.clock < version.clock:
            async with follower.lock:
                await self._catch_up(follower, version)
            self._account_for(follower)
        return follower.index

    async def _catch_up(self, follower: _Follower, version: Version) -> None:
        while follower.clock < version.clock:
            async with self._database.read("recall.changes", timeout=_PAGE_SECONDS) as sql:
                changes = await passages.changes(sql, version.shelf_id, follower.cursor, _PAGE)
            for cursor, entry in changes:
                follower.index.put(entry)
                follower.cursor = cursor
            if len(changes) < _PAGE:
                follower.clock = version.clock

    def _account_for(self, follower: _Follower) -> None:
        """Past the budget, the least recently searched go. One search's two shelves always stay."""
        if self._followers.get(follower.index.shelf_id) is follower:
            self._held_bytes += follower.index.nbytes - follower.counted_bytes
            follower.counted_bytes = follower.index.nbytes
        while self._held_bytes > self._budget_bytes and len(self._followers) > 2:
            self._held_bytes -= self._followers.popitem(last=False)[1].counted_bytes
            metrics.EVICTIONS.inc()
        metrics.INDEX_BYTES.set(self._held_bytes)
