"""Keeps PostgreSQL's indexes of each large notebook up with its writes.

No write waits for them: until a note is in, replicas search it from memory. Any replica may do a
page, under the notebook's lock, so an erasure comes wholly before or after it.
"""

from dataclasses import dataclass

from trueloom.recall import metrics
from trueloom.recall.domain.large import keys
from trueloom.recall.store import indexing, passages
from trueloom.runtime.postgres.database import Database

_PAGE_SECONDS = 60.0


@dataclass(frozen=True, slots=True)
class Indexer:
    database: Database
    large: int
    """The number of passages at which a notebook is indexed."""
    page: int = 50
    """A writer of the notebook may wait this many insertions into HNSW, of a few ms each."""

    async def catch_up(self) -> None:
        """Notebooks take turns, a page each, until none is behind that is free to be worked on."""
        while True:
            async with self.database.read("recall.unindexed") as sql:
                behind = await indexing.behind(sql, self.large)
            if not any([await self._index_page(notebook_id) for notebook_id in behind]):
                return

    async def _index_page(self, notebook_id: int) -> bool:
        async with self.database.transaction("recall.index", timeout=_PAGE_SECONDS) as sql:
            if (cursor := await indexing.claim(sql, notebook_id)) is None:
                return False
            changes, more = await passages.changes(sql, notebook_id, cursor, self.page)
            rows = [row for _, entry in changes for row in keys.of_note(entry)]
            await indexing.save(sql, notebook_id, rows)
            if more:
                await indexing.advance(sql, notebook_id, changes[-1][0], len(rows))
            else:
                await indexing.finish(sql, notebook_id)
        metrics.INDEXED.inc(len(rows))
        return True
