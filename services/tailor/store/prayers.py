"""Prayers' rows."""

from datetime import datetime

from asyncpg import Record

from trueloom.runtime.context import TurnContext
from trueloom.runtime.paging import Page
from trueloom.runtime.postgres.schema import Connection
from trueloom.tailor.domain.rules import Prayer, PrayerState

_COLUMNS = """
    id, conversation_id, turn_id, actor_id, rule_id, reason, state, ruling, created_at, decided_at
"""


async def create(
    sql: Connection, tenant: str, context: TurnContext, rule_id: str, reason: str
) -> Prayer:
    """Returns the turn's earlier prayer for this rule, if it made one."""
    (row,) = await sql.fetch(
        f"""
        INSERT INTO tailor.prayers AS old
            (tenant, conversation_id, turn_id, actor_id, rule_id, reason)
        VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (tenant, conversation_id, turn_id, rule_id) DO UPDATE SET reason = old.reason
        RETURNING {_COLUMNS}
        """,
        tenant,
        context.conversation_id,
        context.turn_id,
        context.actor_id,
        rule_id,
        reason,
    )
    return _prayer(row)


async def decide(
    sql: Connection, tenant: str, prayer_id: str, state: PrayerState, ruling: str
) -> Prayer | None:
    row = await sql.fetchrow(
        f"""
        UPDATE tailor.prayers
        SET state = $3, ruling = $4,
            decided_at = CASE WHEN (state, ruling) = ($3, $4) THEN decided_at ELSE now() END
        WHERE tenant = $1 AND id = $2 RETURNING {_COLUMNS}
        """,
        tenant,
        prayer_id,
        state,
        ruling,
    )
    return None if row is None else _prayer(row)


async def granted(sql: Connection, tenant: str, conversation_id: str) -> list[Prayer]:
    rows = await sql.fetch(
        f"""
        SELECT {_COLUMNS} FROM tailor.prayers
        WHERE tenant = $1 AND conversation_id = $2 AND state = 'granted' ORDER BY created_at
        """,
        tenant,
        conversation_id,
    )
    return [_prayer(row) for row in rows]


async def page(
    sql: Connection, tenant: str, conversation_id: str, state: PrayerState | None, at: Page
) -> list[Prayer]:
    after_time, after_id = at.after or (None, "")
    rows = await sql.fetch(
        f"""
        SELECT {_COLUMNS} FROM tailor.prayers
        WHERE tenant = $1 AND $2 IN ('', conversation_id) AND ($3::text IS NULL OR state = $3)
          AND (created_at, id) > (coalesce($4::timestamptz, '-infinity'), $5)
        ORDER BY created_at, id LIMIT $6
        """,
        tenant,
        conversation_id,
        state,
        after_time and datetime.fromisoformat(after_time),
        after_id,
        at.limit,
    )
    return [_prayer(row) for row in rows]


def page_key(prayer: Prayer) -> tuple[str, str]:
    return prayer.created_at.isoformat(), prayer.id


def _prayer(row: Record) -> Prayer:
    return Prayer(**{**dict(row), "state": PrayerState(row["state"])})
