"""Carries out a search: catch up, embed, rank, consult the playbook, then fetch the rows."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np

from trueloom.recall import metrics
from trueloom.recall.domain.notes import Reach
from trueloom.recall.domain.search import playbook, question, wrappers
from trueloom.recall.domain.search.hits import NoteHit, SearchQuery, SearchResult, SearchSkip
from trueloom.recall.domain.search.ranking import NoteRanking
from trueloom.recall.operations.excerpting import Excerpts
from trueloom.recall.operations.indexes import Held, NotebookIndexes
from trueloom.recall.store import notebooks, notes
from trueloom.recall.store import playbook as entries
from trueloom.runtime.postgres.database import Database
from trueloom.search.embedder import Embedder, EmbedderUnavailable, Vectors
from trueloom.search.passages import passages


@dataclass(frozen=True, slots=True)
class _Embedded:
    topic: Vectors | None = None
    wordings: Mapping[str, Vectors] = field(default_factory=dict)
    """Of the question with its names, which is how the playbook knows questions."""
    skipped: SearchSkip | None = None


@dataclass(frozen=True, slots=True)
class Searcher:
    database: Database
    embedder: Embedder
    indexes: NotebookIndexes
    excerpts: Excerpts

    async def search(self, reach: Reach, query: SearchQuery) -> SearchResult:
        with metrics.SEARCH_SECONDS.time():
            found = await self._search(reach, query)
        metrics.count_search(found)
        return found

    async def _search(self, reach: Reach, query: SearchQuery) -> SearchResult:
        async with self.database.read("recall.versions") as sql:
            versions = await notebooks.versions(sql, reach, self.embedder.identity)
        held = [await self.indexes.current(version) for version in versions]
        large = [part for part in held if not part.is_whole]
        if not large and not any(part.index.rows_of for part in held):
            return SearchResult()
        text = wrappers.unwrap(query.text, keep_prose=query.is_message)
        asked = await self._read(text, held)
        taught = [version.notebook_id for version in versions if version.has_playbook]
        # It may have been taught with its wrapper or without.
        embedded = await self._embed(query, asked.topic, [text, query.text] if taught else [])
        wording, matches = await self._matches(taught, query, embedded.wordings)
        excerpts = [
            await self.excerpts.take(part, query, asked, embedded.topic, [m.place for m in matches])
            for part in large
        ]

        # No await from here to the candidates: another request could change an index.
        indexes = [part.index for part in held if part.index.rows_of]
        recorded = sum(len(index.rows_of) for index in indexes) + sum(e.recorded for e in excerpts)
        searched = sum(index.count_notes(query.filters) for index in indexes)
        searched += sum(excerpt.searched for excerpt in excerpts)
        indexes = [excerpt.index for excerpt in excerpts if excerpt.index.size] + indexes
        if not indexes:
            return SearchResult((), recorded, searched, bool(recorded), embedded.skipped)
        ranking = NoteRanking(indexes, asked, embedded.topic, query.filters)
        candidates = ranking.top(query.max_hits)
        if matches := [match for match in matches if ranking.admits(match.place)]:
            taught_first = playbook.apply(
                wording, candidates, matches, query.distances, ranking.holds, ranking.is_name
            )
            candidates = taught_first[: query.max_hits]

        async with self.database.read("recall.hits") as sql:
            rows = await notes.committed_at(sql, reach, [c.place for c in candidates])
        candidates = [candidate for candidate in candidates if candidate.place in rows]
        hits = [NoteHit(rows[c.place], c.score, c.via, c.related, c.passage) for c in candidates]
        weak = not any(candidate.clear for candidate in candidates)
        return SearchResult(hits, recorded, searched, weak, embedded.skipped)

    async def _read(self, text: str, held: Sequence[Held]) -> question.Question:
        authors: list[Container[str]] = [part.index.handles for part in held]
        for part in held:
            if not part.is_whole:
                authors.append(await self.excerpts.authors(part.index.notebook_id, text))
        today = datetime.now(UTC).date()
        return question.read(text, lambda name: any(name in known for known in authors), today)

    async def _embed(self, query: SearchQuery, topic: str, wordings: Sequence[str]) -> _Embedded:
        if query.private and self.embedder.outside:
            return _Embedded(skipped=SearchSkip.EMBEDDER_PRIVATE)
        parts = passages(topic)
        parts = parts[:1] + parts[1:][-2:]  # Around pasted text, the question is at either end.
        teachable = [w for w in wordings if len(w.encode()) <= playbook.LONGEST_QUESTION_BYTES]
        texts = list(dict.fromkeys([*parts, *teachable]))
        try:
            vectors = dict(zip(texts, await self.embedder.embed(texts), strict=True))
        except EmbedderUnavailable:
            return _Embedded(skipped=SearchSkip.EMBEDDER_UNAVAILABLE)
        return _Embedded(np.array([vectors[p] for p in parts]), {w: vectors[w] for w in teachable})

    async def _matches(
        self, notebook_ids: Sequence[int], query: SearchQuery, wordings: Mapping[str, Vectors]
    ) -> tuple[str, list[playbook.TaughtMatch]]:
        """The wording that is nearest to a taught question, and all that are near to it."""
        within, found = max(query.distances.boost, query.distances.inject), []
        for wording, vector in wordings.items():
            async with self.database.read("recall.playbook") as sql:
                if near := await entries.near(sql, notebook_ids, query.scope, vector, within):
                    found.append((wording, near))
        return min(found, key=lambda pair: pair[1][0].distance, default=("", []))
