"""Erasure of a conversation, and the expiry of what every conversation leaves."""

from trueloom.runtime.errors import Erased
from trueloom.runtime.postgres.schema import Connection

_BATCH = 5000


async def refuse_if_erased(sql: Connection, tenant: str, conversation_id: str) -> None:
    if await sql.fetchval(
        "SELECT true FROM tailor.erased_conversations WHERE tenant = $1 AND conversation_id = $2",
        tenant,
        conversation_id,
    ):
        raise Erased("this conversation was erased", field="context.conversation_id")


async def erase(sql: Connection, tenant: str, conversation_id: str) -> tuple[bool, list[str]]:
    """Returns whether it had taught any example, and the lanes whose words it had used."""
    row = await sql.fetchrow(
        """
        WITH tombstone AS (
            INSERT INTO tailor.erased_conversations VALUES ($1, $2) ON CONFLICT DO NOTHING
        ), fits AS (
            DELETE FROM tailor.fits WHERE tenant = $1 AND conversation_id = $2
        ), prayers AS (
            DELETE FROM tailor.prayers WHERE tenant = $1 AND conversation_id = $2
        ), examples AS (
            DELETE FROM tailor.examples WHERE tenant = $1 AND conversation_id = $2 RETURNING id
        ), sightings AS (
            DELETE FROM tailor.sightings WHERE tenant = $1 AND conversation_id = $2
            RETURNING lane_id
        )
        SELECT EXISTS (SELECT FROM examples), ARRAY(SELECT DISTINCT lane_id FROM sightings)
        """,
        tenant,
        conversation_id,
    )
    assert row is not None
    return row[0], row[1]


async def expire_some(sql: Connection, text_days: int, log_days: int) -> bool:
    """Expires one batch of each kind, and says whether more may be due."""
    counts = [
        await _expire(
            sql, "UPDATE {} SET message = NULL", "fits", "message IS NOT NULL", text_days
        ),
        await _expire(sql, "DELETE FROM {}", "examples", "conversation_id <> ''", text_days),
        await _expire(sql, "DELETE FROM {}", "sightings", "true", text_days),
        await _expire(sql, "DELETE FROM {}", "fits", "true", log_days),
        await _expire(sql, "DELETE FROM {}", "prayers", "true", log_days),
    ]
    return _BATCH in counts


async def _expire(sql: Connection, change: str, table: str, condition: str, days: int) -> int:
    status = await sql.execute(
        f"""
        {change.format(f"tailor.{table}")} WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM tailor.{table}
            WHERE {condition} AND created_at < now() - make_interval(days => $1)
            LIMIT {_BATCH} FOR UPDATE SKIP LOCKED
        ))
        """,
        days,
    )
    return int(status.split()[-1])
