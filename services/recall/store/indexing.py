"""Fills the tables through which a large notebook is searched."""

from collections.abc import Sequence

from pgvector import HalfVector

from trueloom.recall.domain.large.keys import IndexedPassage
from trueloom.recall.store.notebooks import Cursor
from trueloom.runtime.postgres.schema import Connection


async def add_unindexed(sql: Connection, notebook_id: int, passages: int) -> None:
    await sql.execute(
        "UPDATE recall.shelves SET unindexed_passages = unindexed_passages + $2 WHERE id = $1",
        *(notebook_id, passages),
    )


async def behind(sql: Connection, large: int) -> list[int]:
    """The notebooks that have just become large, and the large ones that have changed."""
    rows = await sql.fetch(
        """
        SELECT id FROM recall.shelves WHERE unindexed_passages >= $1
        UNION SELECT id FROM recall.shelves
        WHERE indexed_clock > 0 AND (indexed_clock < clock OR unindexed_passages > 0)
        """,
        large,
    )
    return [row["id"] for row in rows]


async def claim(sql: Connection, notebook_id: int) -> Cursor | None:
    """Takes the lock that writers take, unless one of them or another indexer has it."""
    row = await sql.fetchrow(
        """
        SELECT indexed_clock, indexed_number FROM recall.shelves WHERE id = $1
        FOR NO KEY UPDATE SKIP LOCKED
        """,
        notebook_id,
    )
    return Cursor(*row) if row else None


async def save(sql: Connection, notebook_id: int, rows: Sequence[IndexedPassage]) -> None:
    """One statement, so that the counts of keys are updated once."""
    await sql.execute(
        """
        INSERT INTO recall.indexed_passages (
            shelf_id, number, revision, position, author, thread, time, length, keys, direction
        )
        SELECT $1, n.number, n.revision, p.position, p.author, n.thread, n.time, p.length,
               p.keys::tsvector, p.direction
        FROM unnest($2::bigint[], $3::int[], $4::text[], $5::int[], $6::text[], $7::halfvec[])
            AS p (number, position, author, length, keys, direction),
        LATERAL (SELECT * FROM recall.notes WHERE (shelf_id, number) = ($1, p.number) OFFSET 0) n
        ON CONFLICT DO NOTHING
        """,
        notebook_id,
        *(
            [getattr(row, name) for row in rows]
            for name in ("number", "position", "author", "length")
        ),
        [" ".join(lexeme(notebook_id, key) for key in row.keys) for row in rows],
        [HalfVector(row.direction) for row in rows],
    )


async def advance(sql: Connection, notebook_id: int, cursor: Cursor, passages: int) -> None:
    await sql.execute(
        """
        UPDATE recall.shelves SET indexed_clock = $2, indexed_number = $3,
            unindexed_passages = greatest(1, unindexed_passages - $4)
        WHERE id = $1
        """,
        *(notebook_id, *cursor, passages),
    )


async def finish(sql: Connection, notebook_id: int) -> None:
    await sql.execute(
        """
        UPDATE recall.shelves SET indexed_clock = clock, unindexed_passages = 0,
            indexed_number = (SELECT max(number) FROM recall.notes WHERE shelf_id = $1)
        WHERE id = $1
        """,
        notebook_id,
    )


def lexeme(notebook_id: int, key: str) -> str:
    """The key as `tsvector` and `tsquery` read it. Its prefix keeps notebooks' lists apart."""
    escaped = key.replace("\\", "\\\\").replace("'", "''")
    return f"'{notebook_id}:{escaped}'"
