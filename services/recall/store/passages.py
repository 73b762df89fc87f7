"""The embedded parts of notes, and the feed of changes that keeps a replica's index current."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from trueloom.recall.domain.search.index import Entry, Passage
from trueloom.runtime.postgres.schema import Connection


class RevisionKey(NamedTuple):
    notebook_id: int
    number: int
    revision: int


class Cursor(NamedTuple):
    """A place in a notebook's changes."""

    clock: int
    number: int


async def save(sql: Connection, texts: Iterable[tuple[RevisionKey, Sequence[Passage]]]) -> None:
    await sql.executemany(
        """
        INSERT INTO recall.passages (shelf_id, number, revision, position, text, embedding)
        VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING
        """,
        [(*key, position, *part) for key, parts in texts for position, part in enumerate(parts)],
    )


async def drop_spent(sql: Connection, notebook_id: int, numbers: Sequence[int]) -> None:
    """Drops the passages of texts that can never be recalled again."""
    await sql.execute(
        """
        DELETE FROM recall.passages p USING recall.revisions r
        WHERE (p.shelf_id, p.number, p.revision) = (r.shelf_id, r.number, r.revision)
          AND r.shelf_id = $1 AND r.number = ANY($2) AND r.state NOT IN ('held', 'committed')
        """,
        *(notebook_id, numbers),
    )


async def changes(
    sql: Connection, notebook_id: int, after: Cursor, limit: int
) -> list[tuple[Cursor, Entry]]:
    rows = await sql.fetch(
        """
        SELECT n.changed, n.number, n.author, n.time, n.thread, ARRAY(
            SELECT (p.text, p.embedding) FROM recall.passages p
            WHERE (p.shelf_id, p.number, p.revision) = (n.shelf_id, n.number, n.revision)
              AND n.state = 'committed'
            ORDER BY p.position
        ) AS passages
        FROM recall.notes n
        WHERE n.shelf_id = $1 AND (n.changed, n.number) > ($2, $3)
        ORDER BY n.changed, n.number LIMIT $4
        """,
        *(notebook_id, *after, limit),
    )
    return [
        (
            Cursor(changed, number),
            Entry(number, author, time, thread, [Passage(t, v.to_numpy()) for t, v in parts]),
        )
        for changed, number, author, time, thread, parts in rows
    ]
