"""Puts the recall service together."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from trueloom.recall.operations.erasing import Eraser
from trueloom.recall.operations.excerpting import Excerpts
from trueloom.recall.operations.indexer import Indexer
from trueloom.recall.operations.indexes import NotebookIndexes
from trueloom.recall.operations.reading import Reader
from trueloom.recall.operations.searching import Searcher
from trueloom.recall.operations.writing import Writer
from trueloom.recall.servicer import RecallServicer
from trueloom.recall.settings import RecallSettings
from trueloom.recall.store.embedder import claim
from trueloom.recall.store.notebooks import require_embedder
from trueloom.recall.store.schema import SCHEMA
from trueloom.recall.v1 import recall_pb2
from trueloom.runtime.background import every
from trueloom.runtime.errors import EmbedderChanged, StartupError
from trueloom.runtime.postgres.database import Database
from trueloom.search.embedder import Embedder

__all__ = ["DESCRIPTOR", "SCHEMA", "open_servicer"]

DESCRIPTOR = recall_pb2.DESCRIPTOR.services_by_name["RecallService"]

_POLL_SECONDS = 1.0


@asynccontextmanager
async def open_servicer(database: Database, embedder: Embedder) -> AsyncIterator[RecallServicer]:
    settings = RecallSettings()
    async with database.transaction("recall.claim_embedder") as sql:
        stored, reindexing = await claim(sql, embedder.identity)
    try:
        require_embedder(stored, reindexing, embedder.identity)
    except EmbedderChanged as refusal:
        raise StartupError(f"Recall cannot start: {refusal}.") from None
    large, excerpts = settings.recall_large_space, Excerpts(database)
    async with aclosing(NotebookIndexes(database, settings.recall_index_bytes, large)) as indexes:
        reader, writer = Reader(database), Writer(database, embedder)
        searcher = Searcher(database, embedder, indexes, excerpts)
        eraser = Eraser(database, indexes, excerpts)
        async with (
            every(_POLL_SECONDS, eraser.clear_memory),
            every(_POLL_SECONDS, Indexer(database, large).catch_up),
        ):
            yield RecallServicer(database, reader, writer, eraser, searcher, settings)
