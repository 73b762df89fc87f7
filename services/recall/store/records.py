"""Loads and saves notes together with their history."""

from collections.abc import Sequence

import asyncpg

from trueloom.recall.domain.notes import Notebook, NoteRecord, Revision, Stamp, State
from trueloom.recall.store.notebooks import IN_REACH, Locked
from trueloom.recall.store.notes import read_heading, read_notebook
from trueloom.runtime.postgres.schema import Connection

# Every column is named: a prepared statement fails if a newer release changes its result's shape.
_SELECT = """
    SELECT s.tenant, s.name, s.personal, n.shelf_id, n.number, n.id, n.write_key, n.source_id,
           n.author, n.time, n.thread, n.capability, n.approval_mode, ARRAY(
        SELECT (r.revision, r.state, r.text, r.actor_id, r.conversation_id, r.turn_id,
                r.create_time, r.state_time, r.state_actor_id, r.reason, r.state_reason,
                r.request_id)
        FROM recall.revisions r
        WHERE (r.shelf_id, r.number) = (n.shelf_id, n.number) ORDER BY r.revision
    ) AS revisions
    FROM recall.shelves s JOIN recall.notes n ON n.shelf_id = s.id
"""


async def by_id(sql: Connection, tenant: str, note_id: str) -> NoteRecord:
    """For a note that `notes.locate` has found. Not even erasure removes a note's row."""
    (row,) = await sql.fetch(f"{_SELECT} WHERE n.tenant = $1 AND n.id = $2", tenant, note_id)
    return _read_record(row)


async def by_keys(
    sql: Connection, notebook: Notebook, keys: Sequence[bytes]
) -> dict[bytes, NoteRecord]:
    rows = await sql.fetch(
        f"""
        SELECT found.* FROM unnest($4::bytea[]) AS wanted (key), LATERAL (
            {_SELECT}
            WHERE (s.tenant, s.personal, s.name) = ($1, $2, $3) AND n.write_key = wanted.key
            OFFSET 0
        ) found
        """,
        *(notebook.tenant, notebook.personal, notebook.name, keys),
    )
    return {row["write_key"]: _read_record(row) for row in rows}


async def touched_by(sql: Connection, notebook_id: int, actor_id: str) -> list[NoteRecord]:
    rows = await sql.fetch(
        f"""
        {_SELECT}
        WHERE s.id = $1 AND (n.author = $2 OR n.number IN (
            SELECT number FROM recall.revisions
            WHERE shelf_id = $1 AND $2 IN (actor_id, state_actor_id)
        ))
        """,
        *(notebook_id, actor_id),
    )
    return [_read_record(row) for row in rows]


async def for_export(
    sql: Connection, tenant: str, space_id: str, actor_id: str, after: Sequence[int], limit: int
) -> list[tuple[int, NoteRecord]]:
    """Records with their notebook's id, in the order of that id and their number."""
    rows = await sql.fetch(
        f"""
        {_SELECT}
        WHERE ({IN_REACH} OR s.tenant = $1 AND $2 = '' AND $3 = '')
          AND n.state <> 'erased' AND (n.shelf_id, n.number) > ($4, $5)
        ORDER BY n.shelf_id, n.number LIMIT $6
        """,
        *(tenant, space_id, actor_id, *after, limit),
    )
    return [(row["shelf_id"], _read_record(row)) for row in rows]


async def taken_ids(sql: Connection, tenant: str, ids: Sequence[str]) -> set[str]:
    rows = await sql.fetch(
        "SELECT id FROM recall.notes WHERE tenant = $1 AND id = ANY($2)", tenant, ids
    )
    return {row["id"] for row in rows}


async def save(sql: Connection, locked: Locked, records: Sequence[NoteRecord]) -> None:
    """A revision that is already stored can change its state, and never its text."""
    await sql.executemany(
        """
        INSERT INTO recall.notes (
            shelf_id, number, tenant, id, write_key, changed, state, revision,
            source_id, author, time, thread, capability, approval_mode
        ) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
        ON CONFLICT (shelf_id, number) DO UPDATE
        SET changed = excluded.changed, state = excluded.state, revision = excluded.revision
        """,
        [_note_row(locked, record) for record in records],
    )
    await sql.executemany(
        """
        INSERT INTO recall.revisions (
            shelf_id, number, revision, state, text, reason, request_id, actor_id,
            conversation_id, turn_id, create_time, state_time, state_actor_id, state_reason
        ) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
        ON CONFLICT (shelf_id, number, revision) DO UPDATE
        SET state = excluded.state, state_time = excluded.state_time,
            state_actor_id = excluded.state_actor_id, state_reason = excluded.state_reason
        """,
        [
            (locked.id, record.number, *_revision_row(revision))
            for record in records
            for revision in record.revisions
        ],
    )


def _note_row(locked: Locked, record: NoteRecord) -> tuple[object, ...]:
    heading, shown, grant = record.heading, record.shown, record.heading.delegation
    return (
        *(locked.id, record.number, locked.notebook.tenant, record.id, record.write_key),
        *(locked.clock, shown.state, shown.revision),
        *(heading.source_id, heading.author, heading.time, heading.thread),
        *((grant.capability, grant.approval_mode) if grant else (None, None)),
    )


def _revision_row(revision: Revision) -> tuple[object, ...]:
    written = revision.written
    return (
        *(revision.revision, revision.state, revision.text, revision.reason, revision.request_id),
        *(written.actor_id, written.conversation_id, written.turn_id, written.time),
        *(revision.state_time, revision.state_actor_id, revision.state_reason),
    )


def _read_record(row: asyncpg.Record) -> NoteRecord:
    revisions = tuple(
        Revision(revision, State(state), text, Stamp(actor, conversation, turn, time), *rest)
        for revision, state, text, actor, conversation, turn, time, *rest in row["revisions"]
    )
    place = row["id"], read_notebook(row), row["number"]
    return NoteRecord(*place, row["write_key"], read_heading(row), revisions)
