"""Forgets what is past its retention, a batch at a time, and never waits for a row in use."""

from trueloom.retry.policy import Policy
from trueloom.retry.store.tickets import IS_OPEN
from trueloom.runtime.postgres.schema import Connection

_BATCH = 1000
_CUTOFF = "now() - make_interval(days => $2)"


def _oldest(table: str, time: str, condition: str = "true") -> str:
    """The order keeps the planner on the index, even when nothing is due."""
    return f"""
        ctid = ANY(ARRAY(
            SELECT ctid FROM retry.{table} WHERE tenant = $1 AND {time} < {_CUTOFF} AND {condition}
            ORDER BY {time} LIMIT {_BATCH} FOR UPDATE SKIP LOCKED
        ))
    """


def _each_without(column: str, keys: str) -> str:
    return f"""(
        SELECT jsonb_agg(item - '{{{keys}}}'::text[] ORDER BY place)
        FROM jsonb_array_elements({column}) WITH ORDINALITY AS items (item, place)
    )"""


_FORGET_TURN_TEXT = f"""
    UPDATE retry.turns
    SET user_message = NULL, reply = NULL,
        findings = {_each_without("findings", "start,end,evidence,coaching")},
        writes = {_each_without("writes", "arguments")}
    WHERE {_oldest("turns", "create_time", "reply IS NOT NULL")}
    RETURNING 1
"""
_FORGET_TICKET_TEXT = f"""
    UPDATE retry.tickets
    SET nudge = '', writes = coalesce({_each_without("writes", "arguments")}, '[]')
    WHERE {_oldest("tickets", "turn_time", f"nudge <> '' AND NOT {IS_OPEN}")}
    RETURNING 1
"""
_DELETE_TICKETS = f"""
    DELETE FROM retry.tickets
    WHERE {_oldest("tickets", "create_time", f"NOT {IS_OPEN}")}
    RETURNING 1
"""
_DELETE_TURNS = f"""
    DELETE FROM retry.turns WHERE {_oldest("turns", "create_time")}
    RETURNING conversation_id
"""
_DELETE_EXPERIENCE = f"DELETE FROM retry.experience WHERE tenant = $1 AND update_time < {_CUTOFF}"
# A conversation's row is made again on demand, so only a tombstone or a recent grant must stay.
_DELETE_CONVERSATIONS = f"""
    DELETE FROM retry.conversations WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM retry.conversations AS known
        WHERE tenant = $1 AND conversation_id = ANY($3)
          AND NOT erased AND (grant_time IS NULL OR grant_time < {_CUTOFF})
          AND NOT EXISTS (
              SELECT FROM retry.turns
              WHERE (tenant, conversation_id) = (known.tenant, known.conversation_id)
          )
        FOR UPDATE SKIP LOCKED
    ))
"""


async def tenants(sql: Connection) -> list[str]:
    """Hops along the index from each tenant to the next, where DISTINCT would read every row."""
    rows = await sql.fetch(
        """
        WITH RECURSIVE known (tenant) AS (
            SELECT '' UNION ALL
            SELECT least(
                (SELECT min(tenant) FROM retry.turns WHERE tenant > known.tenant),
                (SELECT min(tenant) FROM retry.tickets WHERE tenant > known.tenant)
            )
            FROM known WHERE tenant IS NOT NULL
        )
        SELECT tenant FROM known WHERE tenant <> ''
        """
    )
    return [row["tenant"] for row in rows]


async def forget_batch(sql: Connection, tenant: str, policy: Policy) -> bool:
    """Returns whether there may be more to forget."""
    verdict_days = policy.verdict_retention_days
    text_days = min(policy.text_retention_days, verdict_days)
    deleted_tickets = await sql.fetch(_DELETE_TICKETS, tenant, verdict_days)
    deleted_turns = await sql.fetch(_DELETE_TURNS, tenant, verdict_days)
    touched = [row["conversation_id"] for row in deleted_turns]
    await sql.execute(_DELETE_CONVERSATIONS, tenant, verdict_days, touched)
    await sql.execute(_DELETE_EXPERIENCE, tenant, verdict_days)
    emptied_tickets = await sql.fetch(_FORGET_TICKET_TEXT, tenant, text_days)
    emptied_turns = await sql.fetch(_FORGET_TURN_TEXT, tenant, text_days)
    return _BATCH in map(len, (deleted_tickets, deleted_turns, emptied_tickets, emptied_turns))
