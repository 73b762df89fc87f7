"""Erases a conversation's turns or a person's, and tells which later writes to refuse."""

from collections.abc import Sequence
from typing import TypeAlias

from trueloom.retry.domain.ticket import Ticket
from trueloom.retry.store.retention import DELETE_EMPTY_CONVERSATIONS
from trueloom.retry.store.tickets import IS_OPEN
from trueloom.runtime.postgres.schema import Connection

Counts: TypeAlias = tuple[int, int]
"""Turns deleted, and tickets cancelled."""


async def erase_conversation(sql: Connection, tenant: str, conversation_id: str) -> Counts:
    await sql.execute(
        """
        INSERT INTO retry.conversations (tenant, conversation_id, erased) VALUES ($1, $2, true)
        ON CONFLICT (tenant, conversation_id) DO UPDATE SET erased = true
        """,
        tenant,
        conversation_id,
    )
    return await _erase(sql, "(tenant, conversation_id) = ($1, $2)", tenant, conversation_id)


async def mark_actor(sql: Connection, tenant: str, actor_id: str) -> None:
    await sql.execute("SELECT retry.mark_erased($1, $2)", tenant, actor_id)


async def is_erased(sql: Connection, tenant: str, actor_id: str) -> bool:
    return bool(actor_id and await sql.fetchval("SELECT retry.is_erased($1, $2)", tenant, actor_id))


async def lost_its_turn(sql: Connection, tenant: str, ticket: Ticket) -> bool:
    """Whether the ticket's turn was erased. Its retry would bring the user's message back."""
    return not await sql.fetchval(
        """
        SELECT true FROM retry.turns WHERE (tenant, conversation_id, turn_id) = ($1, $2, $3) LIMIT 1
        """,
        *(tenant, ticket.conversation_id, ticket.turn_id),
    )


async def conversations_of(sql: Connection, tenant: str, actor_id: str) -> list[str]:
    """Reads the tenant's whole ledger. An index would cost every report for a rare call's sake."""
    rows = await sql.fetch(
        """
        SELECT conversation_id FROM retry.turns WHERE tenant = $1 AND actor_id = $2
        UNION SELECT conversation_id FROM retry.tickets WHERE tenant = $1 AND actor_id = $2
        """,
        *(tenant, actor_id),
    )
    return [row["conversation_id"] for row in rows]


async def erase_actor_from(
    sql: Connection, tenant: str, actor_id: str, conversation_ids: Sequence[str]
) -> Counts:
    """A turn that names nobody is theirs if it retries one of theirs, or if nobody else is here."""
    await sql.execute(
        """
        SELECT FROM retry.conversations WHERE tenant = $1 AND conversation_id = ANY($2)
        ORDER BY conversation_id FOR UPDATE
        """,
        *(tenant, conversation_ids),
    )
    theirs = await sql.fetch(
        """
        WITH here AS (
            SELECT conversation_id, turn_id, actor_id, auto_retry_of FROM retry.turns
            WHERE tenant = $1 AND conversation_id = ANY($2)
            UNION ALL SELECT conversation_id, turn_id, actor_id, NULL FROM retry.tickets
            WHERE tenant = $1 AND conversation_id = ANY($2)
        )
        SELECT DISTINCT conversation_id, turn_id FROM here
        WHERE (conversation_id, coalesce(auto_retry_of, turn_id)) IN (
                  SELECT conversation_id, turn_id FROM here WHERE actor_id = $3
              )
           OR actor_id = $3
           OR conversation_id NOT IN (
                  SELECT conversation_id FROM here WHERE actor_id NOT IN ('', $3)
              )
        """,
        *(tenant, conversation_ids, actor_id),
    )
    listed = "(conversation_id, turn_id) IN (SELECT * FROM unnest($2::text[], $3::text[]))"
    columns = ([row[name] for row in theirs] for name in ("conversation_id", "turn_id"))
    counts = await _erase(sql, f"tenant = $1 AND {listed}", tenant, *columns)
    await sql.execute(DELETE_EMPTY_CONVERSATIONS, tenant, conversation_ids)
    return counts


async def _erase(sql: Connection, condition: str, *values: object) -> Counts:
    await sql.execute(f"DELETE FROM retry.tickets WHERE {condition} AND NOT {IS_OPEN}", *values)
    # An open ticket is emptied and not deleted, so that its worker hears that it should stop.
    cancelled = await sql.fetch(
        f"""
        UPDATE retry.tickets
        SET state = 'superseded', actor_id = '', nudge = '', slugs = '{{}}', writes = '[]',
            failed_writes = '{{}}', metadata = '{{}}', traceparent = ''
        WHERE {condition} RETURNING 1
        """,
        *values,
    )
    await sql.execute(f"DELETE FROM retry.arrivals WHERE {condition}", *values)
    erased = await sql.fetch(f"DELETE FROM retry.turns WHERE {condition} RETURNING 1", *values)
    return len(erased), len(cancelled)
