"""Reads notes as they are shown. Every query here is bounded by who is asking."""

from collections.abc import Sequence
from datetime import datetime

import asyncpg

from trueloom.recall.domain.notes import (
    ApprovalMode,
    Delegation,
    Heading,
    Note,
    Notebook,
    Reach,
    State,
)
from trueloom.recall.domain.search.hits import NotePlace
from trueloom.recall.store.notebooks import IN_REACH, in_reach
from trueloom.runtime.errors import NotFound
from trueloom.runtime.postgres.schema import Connection

_COLUMNS = """
    s.tenant, s.name, s.personal, n.shelf_id, n.number, n.id, n.source_id, n.author, n.time,
    n.thread, n.capability, n.approval_mode, r.state, r.revision, r.text
"""
_SHOWN = "(r.shelf_id, r.number, r.revision) = (n.shelf_id, n.number, n.revision)"


async def locate(sql: Connection, tenant: str, note_id: str, actor_id: str | None) -> Notebook:
    """The note's notebook. Another actor's note is not found, unless `actor_id` is None."""
    row = await sql.fetchrow(
        """
        SELECT s.tenant, s.name, s.personal
        FROM recall.notes n JOIN recall.shelves s ON s.id = n.shelf_id
        WHERE n.tenant = $1 AND n.id = $2 AND (NOT s.personal OR $3::text IS NULL OR s.name = $3)
        """,
        *(tenant, note_id, actor_id),
    )
    if row is None:
        raise NotFound("no such note", field="note_id")
    return read_notebook(row)


async def id_of_source(sql: Connection, reach: Reach, key: bytes) -> str:
    note_id: str | None = await sql.fetchval(
        f"""
        SELECT n.id FROM recall.shelves s JOIN recall.notes n ON n.shelf_id = s.id
        WHERE {IN_REACH} AND n.write_key = $4
        ORDER BY s.personal LIMIT 1
        """,
        *in_reach(reach),
        key,
    )
    if note_id is None:
        raise NotFound("no note in this space has that id", field="source_id")
    return note_id


async def committed_at(
    sql: Connection, reach: Reach, places: Sequence[NotePlace]
) -> dict[NotePlace, Note]:
    """The last word on what a search returns, whatever a replica's index believes."""
    rows = await sql.fetch(
        f"""
        SELECT {_COLUMNS}
        FROM unnest($4::bigint[], $5::bigint[]) AS wanted (shelf_id, number)
        JOIN recall.shelves s ON s.id = wanted.shelf_id
        -- OFFSET keeps this one lookup by key for each place, however stale the statistics are.
        CROSS JOIN LATERAL (
            SELECT * FROM recall.notes
            WHERE (shelf_id, number) = (wanted.shelf_id, wanted.number) OFFSET 0
        ) n
        CROSS JOIN LATERAL (SELECT * FROM recall.revisions r WHERE {_SHOWN} OFFSET 0) r
        WHERE {IN_REACH} AND r.state = 'committed'
        """,
        *in_reach(reach),
        [place.notebook_id for place in places],
        [place.number for place in places],
    )
    return {NotePlace(row["shelf_id"], row["number"]): _read_note(row) for row in rows}


async def newest(
    sql: Connection,
    reach: Reach,
    state: State,
    limit: int,
    after: tuple[datetime, int, bool] | None = None,
) -> list[Note]:
    """Newest first, after a time, number and `personal`. HELD gives each note's held text."""
    rows = await sql.fetch(
        f"""
        SELECT found.* FROM recall.shelves s, LATERAL (
            SELECT {_COLUMNS}
            FROM recall.notes n JOIN recall.revisions r ON {_in_state(state)}
            WHERE n.shelf_id = s.id AND n.time <= coalesce($5, 'infinity'::timestamptz)
              AND ($5 IS NULL OR (n.time, n.number, s.personal) < ($5, $6, $7))
            ORDER BY n.time DESC, n.number DESC LIMIT $4
        ) found
        WHERE {IN_REACH}
        ORDER BY found.time DESC, found.number DESC, found.personal DESC LIMIT $4
        """,
        *in_reach(reach),
        limit,
        *(after or (None, None, None)),
    )
    return [_read_note(row) for row in rows]


async def count(sql: Connection, reach: Reach, state: State) -> int:
    table = "revisions" if state is State.HELD else "notes"
    total: int = await sql.fetchval(
        f"""
        SELECT count(*) FROM recall.shelves s JOIN recall.{table} t ON t.shelf_id = s.id
        WHERE {IN_REACH} AND t.state = '{state}'
        """,
        *in_reach(reach),
    )
    return total


def _in_state(state: State) -> str:
    if state is State.HELD:
        return "(r.shelf_id, r.number) = (n.shelf_id, n.number) AND r.state = 'held'"
    return f"{_SHOWN} AND n.state = '{state}'"


def read_notebook(row: asyncpg.Record) -> Notebook:
    return Notebook(row["tenant"], row["name"], row["personal"])


def read_heading(row: asyncpg.Record) -> Heading:
    mode = row["approval_mode"]
    delegation = Delegation(row["capability"], ApprovalMode(mode)) if mode else None
    return Heading(row["source_id"], row["author"], row["time"], row["thread"], delegation)


def _read_note(row: asyncpg.Record) -> Note:
    place = row["id"], read_notebook(row), row["number"]
    return Note(*place, read_heading(row), State(row["state"]), row["revision"], row["text"])
