"""Gets from PostgreSQL the part of a large notebook that one question needs."""

import asyncio
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from cachetools import TTLCache

from trueloom.recall.domain.large import keys, plan
from trueloom.recall.domain.large.excerpt import Excerpt
from trueloom.recall.domain.search import speakers
from trueloom.recall.domain.search.hits import Filters, NotePlace, SearchQuery
from trueloom.recall.domain.search.index import Index
from trueloom.recall.domain.search.question import Question
from trueloom.recall.operations.indexes import Held
from trueloom.recall.store import candidates, excerpts
from trueloom.runtime.postgres.database import Database
from trueloom.runtime.postgres.schema import Connection
from trueloom.search.embedder import Vectors

# A sample takes about 1 MB.
_SAMPLED, _MOST_SAMPLES, _SAMPLE_SECONDS = 300, 32, 600
# How many candidates are ranked, beyond the number wanted.
_SPARE = 50


@dataclass(frozen=True, slots=True)
class Excerpted:
    index: Excerpt
    recorded: int
    searched: int
    """With `recorded`, a count of the notebook's notes that are not held in memory."""


class Excerpts:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._samples: TTLCache[int, asyncio.Task[Index]] = TTLCache(_MOST_SAMPLES, _SAMPLE_SECONDS)

    def drop(self, notebook_ids: Iterable[int]) -> None:
        for notebook_id in notebook_ids:
            self._samples.pop(notebook_id, None)

    async def authors(self, notebook_id: int, text: str) -> set[str]:
        """The words of `text` that are handles of the notebook's authors."""
        wanted = {keys.of_author(word): word for word in speakers.possible_handles(text)}
        async with self._database.read("recall.authors") as sql:
            return {wanted[key] for key in await excerpts.counts(sql, notebook_id, wanted)}

    async def take(
        self,
        held: Held,
        query: SearchQuery,
        question: Question,
        vectors: Vectors | None,
        taught: Collection[NotePlace],
    ) -> Excerpted:
        """`taught` are the notes that the playbook may bring."""
        notebook_id = held.index.notebook_id
        counts: dict[str, int] = {}
        excerpt = Excerpt(await self._sample(notebook_id), counts)
        if not excerpt.typical.size:  # Every note has gone since the request began.
            self.drop([notebook_id])
            return Excerpted(excerpt, 0, 0)
        async with self._database.snapshot("recall.candidates") as sql:
            wanted = {keys.EVERY_PASSAGE, keys.EVERY_NOTE, *plan.keys_to_count(excerpt, question)}
            counts |= await excerpts.counts(sql, notebook_id, wanted)
            if roots := plan.roots_to_count(excerpt, question):
                counts |= await excerpts.counts(sql, notebook_id, (), roots)
            how, limit = plan.make(excerpt, question, vectors), query.max_hits + _SPARE
            places = await candidates.best(sql, notebook_id, how, query.filters, limit)
            if excerpt.is_dialogue:
                places += await excerpts.neighbours(sql, notebook_id, places)
            places += [(place.number, 0) for place in taught if place.notebook_id == notebook_id]
            entries = await excerpts.entries(sql, notebook_id, places)
            totals = await _totals(sql, held, query.filters, excerpt.frequency(keys.EVERY_NOTE))
        for entry in entries:
            if entry.number not in held.index.rows_of:
                excerpt.put(entry)
        return Excerpted(excerpt, *totals)

    async def _sample(self, notebook_id: int) -> Index:
        loading = self._samples.get(notebook_id)
        if loading is None or (loading.done() and (loading.cancelled() or loading.exception())):
            loading = self._samples[notebook_id] = asyncio.create_task(self._load(notebook_id))
        return await asyncio.shield(loading)

    async def _load(self, notebook_id: int) -> Index:
        async with self._database.read("recall.sample") as sql:
            places = await excerpts.evenly_spread(sql, notebook_id, _SAMPLED)
            places += await excerpts.neighbours(sql, notebook_id, places[::10])
            entries = await excerpts.entries(sql, notebook_id, places)
        sample = Index(notebook_id)
        for entry in entries:
            sample.put(entry)
            await asyncio.sleep(0)
        return sample


async def _totals(sql: Connection, held: Held, filters: Filters, indexed: int) -> tuple[int, int]:
    notebook_id = held.index.notebook_id

    async def also_held(filters: Filters) -> int:
        if not held.index.rows_of:
            return 0
        return await excerpts.count_changed(sql, notebook_id, filters, held.after)

    recorded = indexed - await also_held(Filters())
    if filters == Filters():
        return recorded, recorded
    return recorded, await excerpts.count_notes(sql, notebook_id, filters) - await also_held(
        filters
    )
