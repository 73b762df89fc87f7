"""Carries out a search: catch up, embed, rank, consult the playbook, then fetch the rows."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from trueloom.recall import metrics
from trueloom.recall.domain.notes import Reach
from trueloom.recall.domain.search import playbook, question, wrappers
from trueloom.recall.domain.search.hits import Found, Hit, Query, Skip
from trueloom.recall.domain.search.ranking import Ranking
from trueloom.recall.operations.indexes import Indexes
from trueloom.recall.store import notebooks, notes
from trueloom.recall.store import playbook as entries
from trueloom.runtime.postgres.database import Database
from trueloom.search.embedder import Embedder, EmbedderUnavailable, Vectors
from trueloom.search.passages import passages


@dataclass(frozen=True, slots=True)
class _Embedded:
    topic: Vectors | None = None
    whole: Vectors | None = None
    """Of the question with its names, which is how the playbook knows questions."""
    skipped: Skip | None = None


@dataclass(frozen=True, slots=True)
class Searcher:
    database: Database
    embedder: Embedder
    indexes: Indexes

    async def search(self, reach: Reach, query: Query) -> Found:
        with metrics.SEARCH_SECONDS.time():
            found = await self._search(reach, query)
        metrics.count_search(found)
        return found

    async def _search(self, reach: Reach, query: Query) -> Found:
        async with self.database.read("recall.versions") as sql:
            versions = await notebooks.versions(sql, reach, self.embedder.identity)
        indexes = [await self.indexes.current(version) for version in versions]
        if not any(index.rows_of for index in indexes):
            return Found()
        handles = [index.handles for index in indexes]
        query, asked = _read(query, handles)
        taught = [version.notebook_id for version in versions if version.has_playbook]
        teachable = len(query.text.encode()) <= playbook.LONGEST_QUESTION_BYTES
        embedded = await self._embed(query, asked.topic, whole=bool(taught) and teachable)
        matches = await self._matches(taught, query, embedded.whole)

        # No await from here to the candidates: another request could change an index.
        indexes = [index for index in indexes if index.rows_of]
        if not indexes:
            return Found()
        recorded = sum(len(index.rows_of) for index in indexes)
        searched = sum(index.count_notes(query.filters) for index in indexes)
        ranking = Ranking(indexes, asked, embedded.topic, query.filters)
        candidates = ranking.top(query.max_hits)
        if matches := [match for match in matches if ranking.admits(match.place)]:
            taught_first = playbook.apply(
                query.text, candidates, matches, query.distances, ranking.holds, ranking.is_name
            )
            candidates = taught_first[: query.max_hits]

        async with self.database.read("recall.hits") as sql:
            rows = await notes.committed_at(sql, reach, [c.place for c in candidates])
        candidates = [candidate for candidate in candidates if candidate.place in rows]
        hits = [Hit(rows[c.place], c.score, c.via, c.related, c.passage) for c in candidates]
        weak = not any(candidate.clear for candidate in candidates)
        return Found(hits, recorded, searched, weak, embedded.skipped)

    async def _embed(self, query: Query, topic: str, *, whole: bool) -> _Embedded:
        if query.private and self.embedder.outside:
            return _Embedded(skipped=Skip.EMBEDDER_PRIVATE)
        parts = passages(topic)
        parts = parts[:1] + parts[1:][-2:]  # Around pasted text, the question is at either end.
        texts = [*parts, query.text] if whole and parts[-1] != query.text else parts
        try:
            vectors = await self.embedder.embed(texts)
        except EmbedderUnavailable:
            return _Embedded(skipped=Skip.EMBEDDER_UNAVAILABLE)
        return _Embedded(vectors[: len(parts)], vectors[-1] if whole else None)

    async def _matches(
        self, notebook_ids: Sequence[int], query: Query, vector: Vectors | None
    ) -> list[playbook.Match]:
        if vector is None:
            return []
        within = max(query.distances.boost, query.distances.inject)
        async with self.database.read("recall.playbook") as sql:
            return await entries.near(sql, notebook_ids, query.scope, vector, within)


def _read(query: Query, handles: Sequence[Container[str]]) -> tuple[Query, question.Question]:
    text, today = wrappers.unwrap(query.text, keep_prose=query.is_message), datetime.now(UTC).date()
    asked = question.read(text, lambda name: any(name in known for known in handles), today)
    return replace(query, text=text), asked
