"""The embedded parts of notes, and the feed of changes that keeps a replica's index current."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import asyncpg

from trueloom.recall.domain.search.index import IndexEntry, Passage
from trueloom.recall.store.notebooks import Cursor
from trueloom.runtime.postgres.schema import Connection

# `n` is a note. Only a committed one has passages to search.
_OF_NOTE = """
    FROM recall.passages p
    WHERE (p.shelf_id, p.number, p.revision) = (n.shelf_id, n.number, n.revision)
      AND n.state = 'committed'
"""
PASSAGES = f"ARRAY(SELECT (p.text, p.embedding) {_OF_NOTE} ORDER BY p.position) AS passages"
# The driver holds the event loop while it encodes rows.
_ROWS_AT_ONCE = 500


class RevisionKey(NamedTuple):
    notebook_id: int
    number: int
    revision: int


async def save(sql: Connection, texts: Iterable[tuple[RevisionKey, Sequence[Passage]]]) -> None:
    rows = ((*key, position, *part) for key, parts in texts for position, part in enumerate(parts))
    while some := list(itertools.islice(rows, _ROWS_AT_ONCE)):
        await sql.executemany(
            """
            INSERT INTO recall.passages (shelf_id, number, revision, position, text, embedding)
            VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING
            """,
            some,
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
) -> tuple[list[tuple[Cursor, IndexEntry]], bool]:
    """The next notes, until they have `limit` passages, and whether there may be more."""
    rows = await sql.fetch(
        f"""
        SELECT changed, number, author, time, thread, {PASSAGES}, waiting FROM (
            SELECT *, count(*) OVER () AS waiting,
                   sum(size) OVER (ORDER BY changed, number) - size AS earlier
            FROM (
                SELECT n.shelf_id, n.number, n.revision, n.state, n.changed, n.author, n.time,
                       n.thread, (SELECT count(*) {_OF_NOTE}) AS size
                FROM recall.notes n
                WHERE n.shelf_id = $1 AND (n.changed, n.number) > ($2, $3)
                ORDER BY n.changed, n.number LIMIT $4
            ) next
        ) n
        WHERE earlier < $4 ORDER BY changed, number
        """,
        *(notebook_id, *after, limit),
    )
    more = len(rows) == limit or any(row["waiting"] > len(rows) for row in rows)
    return [(Cursor(row["changed"], row["number"]), read_entry(row)) for row in rows], more


def read_entry(row: asyncpg.Record) -> IndexEntry:
    parts = [Passage(text, vector.to_numpy()) for text, vector in row["passages"]]
    return IndexEntry(row["number"], row["author"], row["time"], row["thread"], parts)
