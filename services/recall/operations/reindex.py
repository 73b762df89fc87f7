"""Embeds everything again with another embedder. Cut short, it resumes where it stopped."""

from collections.abc import AsyncIterator

from trueloom.recall.operations.embedding import embed_passages, embed_whole
from trueloom.recall.store import embedder as stored
from trueloom.recall.store import passages
from trueloom.runtime.postgres.database import Database
from trueloom.search.embedder import Embedder

_BATCH = 128
_SECONDS = 3600.0


async def reindex(database: Database, embedder: Embedder) -> AsyncIterator[int]:
    """Yields how many texts there are, then each batch's size. Servers refuse work meanwhile."""
    await embed_whole(embedder, ["No vector is dropped for an embedder that does not work."])
    async with database.transaction("recall.begin_reindex", timeout=_SECONDS) as sql:
        await stored.begin_reindex(sql, embedder.identity)
        total = await stored.count_unembedded(sql)
    yield total
    for batches in (_notes(database, embedder), _questions(database, embedder)):
        async for count in batches:
            yield count
    async with database.transaction("recall.finish_reindex", timeout=_SECONDS) as sql:
        await stored.finish_reindex(sql)


async def _notes(database: Database, embedder: Embedder) -> AsyncIterator[int]:
    after = passages.RevisionKey(0, 0, 0)
    while True:
        async with database.read("recall.unembedded_texts", timeout=_SECONDS) as sql:
            texts = await stored.unembedded_texts(sql, after, _BATCH)
        if not texts:
            return
        embedded = await embed_passages(embedder, texts.values())
        async with database.transaction("recall.reindex_texts", timeout=_SECONDS) as sql:
            # An erasure may have come in between. The lock keeps out another until this commits.
            await stored.exclude_writers(sql)
            left = await stored.unembedded_texts(sql, after, _BATCH)
            await passages.save(sql, ((key, embedded[texts[key]]) for key in left if key in texts))
        after = max(texts)
        yield len(texts)


async def _questions(database: Database, embedder: Embedder) -> AsyncIterator[int]:
    while True:
        async with database.read("recall.unembedded_questions", timeout=_SECONDS) as sql:
            questions = await stored.unembedded_questions(sql, _BATCH)
        if not questions:
            return
        vectors = await embed_whole(embedder, questions.values())
        async with database.transaction("recall.reindex_questions", timeout=_SECONDS) as sql:
            await stored.set_question_vectors(sql, ((k, vectors[q]) for k, q in questions.items()))
        yield len(questions)
