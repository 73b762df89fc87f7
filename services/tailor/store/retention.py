"""The expiry of what every conversation leaves."""

from trueloom.runtime.postgres.schema import Connection

_BATCH = 5000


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
