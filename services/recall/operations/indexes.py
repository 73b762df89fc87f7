"""This replica's indexes, each brought up to the clock that a request has read."""

import asyncio
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from trueloom.recall import metrics
from trueloom.recall.domain.search.index import Index
from trueloom.recall.store import passages
from trueloom.recall.store.notebooks import Version
from trueloom.runtime.postgres.database import Database

# Indexing a page holds the event loop, for about 10 ms with this many short passages.
_PAGE = 100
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

    def drop(self, notebook_ids: Iterable[int]) -> None:
        """A search that is using one of these keeps it until that search ends."""
        for notebook_id in notebook_ids:
            if follower := self._followers.pop(notebook_id, None):
                self._held_bytes -= follower.counted_bytes
        metrics.INDEX_BYTES.set(self._held_bytes)

    async def aclose(self) -> None:
        loads = [follower.load for follower in self._followers.values() if follower.load]
        for load in loads:
            load.cancel()
        await asyncio.gather(*loads, return_exceptions=True)

    async def _catch_up(self, follower: _Follower, version: Version) -> None:
        while follower.clock < version.clock:
            async with self._database.read("recall.changes", timeout=_PAGE_SECONDS) as sql:
                changes, more = await passages.changes(
                    sql, version.notebook_id, follower.cursor, _PAGE
                )
            for cursor, entry in changes:
                follower.index.put(entry)
                follower.cursor = cursor
            if not more:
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
        """The least recently searched go first. One that is being loaded stays."""
        for notebook_id, follower in list(self._followers.items()):
            if self._held_bytes <= self._budget_bytes:
                return
            if not follower.loading:
                self.drop([notebook_id])
                metrics.EVICTIONS.inc()
