"""Forgets what is past its retention, a batch at a time, and what turns out to be private."""

from trueloom.retry.domain.policy import RetryPolicy
from trueloom.retry.store.tickets import IS_OPEN
from trueloom.runtime.postgres.schema import Connection

_BATCH = 1000
# An arrival matters only until its turn is reported.
_ARRIVAL_DAYS = 1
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


_TURN_WITHOUT_TEXT = f"""
    user_message = NULL, reply = NULL,
    findings = {_each_without("findings", "start,end,evidence,coaching")},
    writes = {_each_without("writes", "arguments")}
"""
_TICKET_WITHOUT_TEXT = (
    f"nudge = '', writes = coalesce({_each_without('writes', 'arguments')}, '[]')"
)

_FORGET_TURN_TEXT = f"""
    UPDATE retry.turns SET {_TURN_WITHOUT_TEXT}
    WHERE {_oldest("turns", "create_time", "reply IS NOT NULL")}
    RETURNING 1
"""
_FORGET_TICKET_TEXT = f"""
    UPDATE retry.tickets SET {_TICKET_WITHOUT_TEXT}
    WHERE {_oldest("tickets", "turn_time", f"nudge <> '' AND NOT {IS_OPEN}")}
    RETURNING 1
"""
_DELETE_EXPERIENCE = f"DELETE FROM retry.experience WHERE tenant = $1 AND update_time < {_CUTOFF}"
# A conversation's row is made again on demand, so only a tombstone outlasts its other rows.
DELETE_EMPTY_CONVERSATIONS = """
    DELETE FROM retry.conversations WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM retry.conversations AS known
        WHERE tenant = $1 AND conversation_id = ANY($2) AND NOT erased
          AND NOT EXISTS (
              SELECT FROM (
                  SELECT tenant, conversation_id FROM retry.turns
                  UNION ALL SELECT tenant, conversation_id FROM retry.tickets
                  UNION ALL SELECT tenant, conversation_id FROM retry.arrivals
              ) AS kept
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
                (SELECT min(tenant) FROM retry.conversations WHERE tenant > known.tenant),
                (SELECT min(tenant) FROM retry.experience WHERE tenant > known.tenant)
            )
            FROM known WHERE tenant IS NOT NULL
        )
        SELECT tenant FROM known WHERE tenant <> ''
        """
    )
    return [row["tenant"] for row in rows]


async def forget_batch(sql: Connection, tenant: str, policy: RetryPolicy) -> bool:
    """Returns whether there may be more to forget."""
    verdict_days = policy.verdict_retention_days
    text_days = min(policy.text_retention_days, verdict_days)
    deleted = [
        await _delete(sql, "arrivals", tenant, _ARRIVAL_DAYS),
        await _delete(sql, "tickets", tenant, verdict_days, f"NOT {IS_OPEN}"),
        await _delete(sql, "turns", tenant, verdict_days),
    ]
    await sql.execute(DELETE_EMPTY_CONVERSATIONS, tenant, list(set().union(*deleted)))
    await sql.execute(_DELETE_EXPERIENCE, tenant, verdict_days)
    emptied_tickets = await sql.fetch(_FORGET_TICKET_TEXT, tenant, text_days)
    emptied_turns = await sql.fetch(_FORGET_TURN_TEXT, tenant, text_days)
    return _BATCH in (*map(len, deleted), len(emptied_tickets), len(emptied_turns))


async def make_private(sql: Connection, tenant: str, conversation_id: str, turn_id: str) -> None:
    """Drops the text of a turn, its ticket and its retry. Call it under the conversation's lock."""
    key, its_own = (tenant, conversation_id, turn_id), "(tenant, conversation_id) = ($1, $2)"
    # A ticket that has not begun fails, since its model was picked for an open turn.
    await sql.execute(
        f"""
        UPDATE retry.tickets
        SET private = true, {_TICKET_WITHOUT_TEXT},
            state = CASE WHEN state IN ('pending', 'leased') THEN 'failed' ELSE state END
        WHERE {its_own} AND turn_id = $3
        """,
        *key,
    )
    await sql.execute(
        f"""
        UPDATE retry.turns SET private = true, {_TURN_WITHOUT_TEXT}
        WHERE {its_own} AND $3 IN (turn_id, auto_retry_of)
        """,
        *key,
    )


async def _delete(
    sql: Connection, table: str, tenant: str, days: int, condition: str = "true"
) -> list[str]:
    """Deletes one batch, and returns each row's conversation."""
    due = _oldest(table, "create_time", condition)
    query = f"DELETE FROM retry.{table} WHERE {due} RETURNING conversation_id"
    return [row["conversation_id"] for row in await sql.fetch(query, tenant, days)]
