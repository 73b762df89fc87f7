"""Spaces and their manifestations."""

from collections.abc import Collection, Sequence
from dataclasses import asdict

import asyncpg

from trueloom.recall.domain.large.keys import EVERY_NOTE
from trueloom.recall.domain.notes import Stamp
from trueloom.recall.domain.spaces import Capability, Group, Manifestation, Space
from trueloom.recall.store.notebooks import Locked
from trueloom.runtime.postgres.schema import Connection

# A large space's count is kept with its indexes, so only the notes changed since are counted.
_SPACES = f"""
    SELECT name, seed, capabilities, CASE indexed_clock
        WHEN 0 THEN (
            SELECT count(*) FROM recall.notes WHERE shelf_id = s.id AND state = 'committed'
        )
        ELSE (
            SELECT coalesce(max(passages), 0) FROM recall.key_counts
            WHERE key = s.id || ':{EVERY_NOTE}'
        ) + (
            SELECT count(*) FROM (
                SELECT number, state FROM recall.notes
                WHERE shelf_id = s.id AND (changed, number) > (s.indexed_clock, s.indexed_number)
                ORDER BY changed, number OFFSET 0
            ) n
            WHERE state = 'committed' AND NOT EXISTS (
                SELECT FROM recall.indexed_passages WHERE shelf_id = s.id AND number = n.number
            )
        )
    END
    FROM recall.shelves s WHERE tenant = $1 AND NOT personal AND NOT erased
"""


async def get(sql: Connection, tenant: str, space_id: str) -> Space | None:
    row = await sql.fetchrow(f"{_SPACES} AND name = $2", tenant, space_id)
    return _read_space(row) if row else None


async def page(sql: Connection, tenant: str, after: str, limit: int) -> list[Space]:
    rows = await sql.fetch(f"{_SPACES} AND name > $2 ORDER BY name LIMIT $3", tenant, after, limit)
    return [_read_space(row) for row in rows]


async def update(
    sql: Connection, locked: Locked, seed: str | None, capabilities: Sequence[Capability] | None
) -> None:
    await sql.execute(
        """
        UPDATE recall.shelves
        SET seed = coalesce($2, seed), capabilities = coalesce($3, capabilities) WHERE id = $1
        """,
        *(locked.id, seed, None if capabilities is None else [asdict(c) for c in capabilities]),
    )


async def manifestation(
    sql: Connection, tenant: str, space_id: str, *, version: int = 0, request_id: str = ""
) -> Manifestation | None:
    """The newest that fits, holding only notes that are still committed. None if it was erased."""
    row = await sql.fetchrow(
        """
        SELECT m.version, m.groups, m.create_time
        FROM recall.shelves s JOIN recall.manifestations m ON m.shelf_id = s.id
        WHERE s.tenant = $1 AND NOT s.personal AND s.name = $2
          AND $3 IN (0, m.version) AND $4 IN ('', m.request_id)
        ORDER BY m.version DESC LIMIT 1
        """,
        *(tenant, space_id, version, request_id),
    )
    if row is None or row["groups"] is None:
        return None
    stored = row["groups"]
    live = await committed_ids(sql, tenant, space_id, {i for g in stored for i in g["note_ids"]})
    groups = tuple(
        Group(g["title"], g["rationale"], tuple(i for i in g["note_ids"] if i in live))
        for g in stored
    )
    return Manifestation(space_id, row["version"], groups, row["create_time"])


async def add_manifestation(
    sql: Connection, locked: Locked, groups: Sequence[Group], stamp: Stamp, request_id: str
) -> Manifestation:
    version = await sql.fetchval(
        """
        INSERT INTO recall.manifestations
            (shelf_id, version, request_id, actor_id, groups, create_time)
        SELECT $1, coalesce(max(version), 0) + 1, $2, $3, $4, $5
        FROM recall.manifestations WHERE shelf_id = $1
        RETURNING version
        """,
        *(locked.id, request_id, stamp.actor_id, [asdict(group) for group in groups], stamp.time),
    )
    return Manifestation(locked.notebook.name, version, tuple(groups), stamp.time)


async def committed_ids(
    sql: Connection, tenant: str, space_id: str, ids: Collection[str]
) -> set[str]:
    rows = await sql.fetch(
        """
        SELECT n.id FROM recall.notes n JOIN recall.shelves s ON s.id = n.shelf_id
        WHERE n.tenant = $1 AND n.id = ANY($3) AND n.state = 'committed'
          AND NOT s.personal AND s.name = $2
        """,
        *(tenant, space_id, list(ids)),
    )
    return {row["id"] for row in rows}


def _read_space(row: asyncpg.Record) -> Space:
    name, seed, capabilities, note_count = row
    return Space(name, seed, tuple(Capability(**c) for c in capabilities), note_count)
