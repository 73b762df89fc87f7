"""Taught questions, and the search for those near a new one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from trueloom.recall.domain.search.hits import NotePlace
from trueloom.recall.domain.search.playbook import PlaybookEntry, TaughtMatch
from trueloom.runtime.postgres.schema import Connection
from trueloom.search.embedder import Vectors

# The guards run on each, and many near entries can differ only in a number or a name.
_MOST_MATCHES = 100


async def save(
    sql: Connection, entries: Iterable[tuple[NotePlace, PlaybookEntry, Vectors]]
) -> None:
    await sql.executemany(
        """
        INSERT INTO recall.playbook (
            shelf_id, number, scope, question_key, question, score, actor_id, update_time, embedding
        ) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
        ON CONFLICT (shelf_id, number, scope, question_key) DO UPDATE
        SET question = excluded.question, score = excluded.score, actor_id = excluded.actor_id,
            update_time = excluded.update_time, embedding = excluded.embedding
        """,
        [
            (
                *place,
                x.scope,
                x.question_key,
                x.question,
                x.score,
                x.actor_id,
                x.update_time,
                vector,
            )
            for place, x, vector in entries
        ],
    )


async def near(
    sql: Connection, notebook_ids: Sequence[int], scope: str, vector: Vectors, within: float
) -> list[TaughtMatch]:
    """An exact scan: an approximate index that is filtered by notebook can come back empty."""
    rows = await sql.fetch(
        """
        SELECT shelf_id, number, question, score, embedding <=> $3 AS distance
        FROM recall.playbook p
        WHERE shelf_id = ANY($1) AND scope IN ('', $2) AND score > 0 AND embedding <=> $3 <= $4
          AND (SELECT state FROM recall.notes n
               WHERE (n.shelf_id, n.number) = (p.shelf_id, p.number)) = 'committed'
        ORDER BY distance, update_time DESC LIMIT $5
        """,
        *(notebook_ids, scope, vector, within, _MOST_MATCHES),
    )
    return [
        TaughtMatch(NotePlace(notebook_id, number), *rest) for notebook_id, number, *rest in rows
    ]


async def of_notes(
    sql: Connection, places: Sequence[NotePlace]
) -> dict[NotePlace, list[PlaybookEntry]]:
    rows = await sql.fetch(
        """
        SELECT shelf_id, number, question, score, scope, actor_id, update_time
        FROM unnest($1::bigint[], $2::bigint[]) AS wanted (shelf_id, number)
        JOIN recall.playbook USING (shelf_id, number)
        ORDER BY update_time, question, scope
        """,
        [place.notebook_id for place in places],
        [place.number for place in places],
    )
    entries = defaultdict(list)
    for notebook_id, number, *rest in rows:
        entries[NotePlace(notebook_id, number)].append(PlaybookEntry(*rest))
    return entries
