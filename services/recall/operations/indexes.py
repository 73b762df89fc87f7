"""This replica's indexes, each brought up to the clock that a request has read."""

import asyncio
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from trueloom.recall import metrics
from trueloom.recall.domain.search.index import Index
from trueloom.recall.store import passages
from trueloom.recall.store.notebooks import Cursor, Version
from trueloom.runtime.errors import Overloaded
from trueloom.runtime.postgres.database import Database

# Indexing a page holds the event loop, for about 10 ms with this many short passages.
_PAGE = 100
_PAGE_SECONDS = 30.0
_TOLERATED_DEAD_ROWS = 1000
_BYTES_A_PASSAGE = 2500
_START = Cursor(0, 0)


@dataclass(frozen=True, slots=True)
class Held:
    """The notes that have changed `after` that place. PostgreSQL's indexes have the rest."""

    index: Index
    after: Cursor

    @property
    def is_whole(self) -> bool:
        return self.after == _START


@dataclass(slots=True)
class _Follower:
    index: Index
    after: Cursor
    cursor: Cursor
    indexed: int
    """How many passages PostgreSQL had indexed up to `after`."""
    clock: int = 0
    counted_bytes: int = 0
    load: asyncio.Task[None] | None = None

    @property
    def loading(self) -> bool:
        return self.load is not None and not self.load.done()

    def is_wasteful(self, after: Cursor, indexed: int) -> bool:
        """Whether most of its rows are dead, or are in PostgreSQL's indexes by now."""
        size = self.index.size
        overtaken = after > self.after and (
            after >= self.cursor or indexed - self.indexed > size / 2
        )
        return overtaken or self.index.dead > max(_TOLERATED_DEAD_ROWS, size // 2)


class NotebookIndexes:
    """Keyed by notebook, which belongs to one tenant and to one space or one actor."""

    def __init__(self, database: Database, budget_bytes: int, large: int) -> None:
        self._database = database
        self._budget_bytes = budget_bytes
        self._large = large
        self._held_bytes = 0
        self._followers: OrderedDict[int, _Follower] = OrderedDict()

    async def current(self, version: Version) -> Held:
        """With every write up to `version`. A load goes on if its caller leaves."""
        self._refuse_if_too_far_behind(version)
        follower = self._follower(version)
        while follower.clock < version.clock:
            if follower.load is None or follower.load.done():
                follower.load = asyncio.create_task(self._catch_up(follower, version))
                follower.load.add_done_callback(partial(self._loaded, follower))
            await asyncio.shield(follower.load)
        return Held(follower.index, follower.after)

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

    def _follower(self, version: Version) -> _Follower:
        notebook_id, is_large = version.notebook_id, version.indexed >= self._large
        after, indexed = (version.indexed_to, version.indexed) if is_large else (_START, 0)
        follower = self._followers.get(notebook_id)
        if (
            follower is None
            or (not is_large and follower.after != _START)
            or (not follower.loading and follower.is_wasteful(after, indexed))
        ):
            self.drop([notebook_id])
            follower = _Follower(Index(notebook_id), after, after, indexed)
            self._followers[notebook_id] = follower
        self._followers.move_to_end(notebook_id)
        return follower

    def _refuse_if_too_far_behind(self, version: Version) -> None:
        if version.unindexed > max(2 * self._large, self._budget_bytes // _BYTES_A_PASSAGE):
            raise Overloaded(
                f"{version.unindexed:,} passages are still being indexed, and are too many for "
                "TRUELOOM_RECALL_INDEX_BYTES; try again when that is done"
            )

    async def _catch_up(self, follower: _Follower, version: Version) -> None:
        while follower.clock < version.clock:
            async with self._database.read("recall.changes", timeout=_PAGE_SECONDS) as sql:
                changes, more = await passages.changes(
                    sql, version.notebook_id, follower.cursor, _PAGE
                )
            for cursor, entry in changes:
                follower.index.put(entry)
                follower.cursor = cursor
            self._count(follower)
            if not more:
                follower.clock = version.clock

    def _loaded(self, follower: _Follower, load: asyncio.Task[None]) -> None:
        if not load.cancelled():
            load.exception()  # Marks it as seen, since no one may be waiting any more.
        self._count(follower)

    def _count(self, follower: _Follower) -> None:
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
