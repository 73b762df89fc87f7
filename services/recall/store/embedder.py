"""Which embedder made the stored vectors, and the steps of changing it."""

from collections.abc import Iterable
from typing import NamedTuple

from trueloom.recall.store.passages import RevisionKey
from trueloom.runtime.postgres.schema import Connection
from trueloom.search.embedder import Vectors

_UNEMBEDDED = """
    FROM recall.revisions r
    WHERE state IN ('held', 'committed') AND NOT EXISTS (
        SELECT FROM recall.passages p
        WHERE (p.shelf_id, p.number, p.revision) = (r.shelf_id, r.number, r.revision)
    )
"""


class EntryKey(NamedTuple):
    notebook_id: int
    number: int
    scope: str
    question_key: bytes


async def claim(sql: Connection, identity: str) -> tuple[str, bool]:
    """Records `identity` if none is. Returns the recorded one, and whether a reindex is open."""
    await sql.execute(
        "INSERT INTO recall.embedder (identity) VALUES ($1) ON CONFLICT DO NOTHING", identity
    )
    (row,) = await sql.fetch("SELECT identity, reindexing FROM recall.embedder")
    return row["identity"], row["reindexing"]


async def exclude_writers(sql: Connection) -> None:
    """Every writer holds a notebook's row, so this waits for them and holds back new ones."""
    await sql.execute("LOCK recall.shelves IN EXCLUSIVE MODE")


async def begin_reindex(sql: Connection, identity: str) -> None:
    """Drops every vector, unless this only resumes a reindex that was cut short."""
    await exclude_writers(sql)
    if await claim(sql, identity) != (identity, True):
        await sql.execute("UPDATE recall.embedder SET identity = $1, reindexing = true", identity)
        await sql.execute("DELETE FROM recall.passages")
        await sql.execute("UPDATE recall.playbook SET embedding = NULL")


async def finish_reindex(sql: Connection) -> None:
    await sql.execute("UPDATE recall.embedder SET reindexing = false")
    # A replica that stayed up reads every note again.
    await sql.execute(
        """
        UPDATE recall.shelves s SET clock = clock + 1,
            unindexed_passages = (SELECT count(*) FROM recall.passages WHERE shelf_id = s.id)
        """
    )
    await sql.execute(
        "UPDATE recall.notes n SET changed = s.clock FROM recall.shelves s WHERE s.id = n.shelf_id"
    )


async def count_unembedded(sql: Connection) -> int:
    notes = await sql.fetchval(f"SELECT count(*) {_UNEMBEDDED}")
    entries = await sql.fetchval("SELECT count(*) FROM recall.playbook WHERE embedding IS NULL")
    return int(notes + entries)


async def unembedded_texts(
    sql: Connection, after: RevisionKey, limit: int
) -> dict[RevisionKey, str]:
    rows = await sql.fetch(
        f"""
        SELECT shelf_id, number, revision, text {_UNEMBEDDED}
        AND (shelf_id, number, revision) > ($1, $2, $3)
        ORDER BY shelf_id, number, revision LIMIT $4
        """,
        *(*after, limit),
    )
    return {RevisionKey(*key): text for *key, text in rows}


async def unembedded_questions(sql: Connection, limit: int) -> dict[EntryKey, str]:
    rows = await sql.fetch(
        """
        SELECT shelf_id, number, scope, question_key, question
        FROM recall.playbook WHERE embedding IS NULL LIMIT $1
        """,
        limit,
    )
    return {EntryKey(*key): question for *key, question in rows}


async def set_question_vectors(
    sql: Connection, vectors: Iterable[tuple[EntryKey, Vectors]]
) -> None:
    await sql.executemany(
        """
        UPDATE recall.playbook SET embedding = $5
        WHERE (shelf_id, number, scope, question_key) = ($1, $2, $3, $4)
        """,
        [(*key, vector) for key, vector in vectors],
    )
