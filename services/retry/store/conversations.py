"""A conversation's lock, and all that is read and written under it.

Locks are taken in one order: the conversation, then its tickets, then its turns.
"""

from trueloom.retry.domain.conversation import CAP_PERIOD, ConversationState, LedgerRuling
from trueloom.retry.store import arrivals, experience, retention, tickets, turns
from trueloom.runtime.postgres.schema import Connection


async def lock(
    sql: Connection, tenant: str, conversation_id: str, turn_id: str, *, private: bool = False
) -> ConversationState | None:
    """The conversation as it bears on one turn, or None if it was erased.

    If the caller says that the turn is private, what is already stored of it is made so first.
    """
    locked_at = await sql.fetchval(
        """
        INSERT INTO retry.conversations AS known (tenant, conversation_id) VALUES ($1, $2)
        ON CONFLICT (tenant, conversation_id) DO UPDATE SET erased = false WHERE NOT known.erased
        RETURNING clock_timestamp()
        """,
        tenant,
        conversation_id,
    )
    if locked_at is None:
        return None
    key = (tenant, conversation_id, turn_id)
    attempts = await turns.attempts(sql, *key)
    if private and not all(attempt.private for attempt in attempts):
        await retention.make_private(sql, *key)
        attempts = await turns.attempts(sql, *key)
    relevant = await tickets.lock_relevant(sql, *key, since=locked_at - CAP_PERIOD)
    overtaken = await arrivals.overtaken(sql, *key)
    return ConversationState(
        now=await tickets.clock(sql) if relevant else locked_at,
        tickets=tuple(relevant),
        attempts=tuple(attempts),
        heard=bool(attempts) or overtaken is not None,
        overtaken=bool(overtaken),
    )


async def store(sql: Connection, tenant: str, conversation_id: str, ruling: LedgerRuling) -> None:
    await tickets.save(sql, tenant, ruling.tickets)
    if ruling.new_turn:
        await turns.insert(sql, tenant, ruling.new_turn)
    if ruling.amended_turn:
        await turns.amend(sql, tenant, ruling.amended_turn)
    if ruling.lesson:
        await experience.append(sql, tenant, ruling.lesson)
    await note_open_tickets(sql, tenant, conversation_id)


async def note_open_tickets(sql: Connection, tenant: str, conversation_id: str) -> None:
    """Keeps `quiet` honest. Call it under the lock, after a ticket is granted or ended."""
    await sql.execute(
        f"""
        UPDATE retry.conversations SET quiet = NOT EXISTS (
            SELECT FROM retry.tickets
            WHERE (tenant, conversation_id) = ($1, $2) AND {tickets.IS_OPEN}
        )
        WHERE (tenant, conversation_id) = ($1, $2)
        """,
        tenant,
        conversation_id,
    )


async def last_good_model(sql: Connection, tenant: str, conversation_id: str) -> str | None:
    """The model of the conversation's last reply, unless that reply was faulty or flagged."""
    model: str | None = await sql.fetchval(
        """
        SELECT CASE WHEN NOT (outcome = 'faulty' OR flagged OR finish = 'error') THEN model END
        FROM retry.turns
        -- As a range, or the planner may walk the whole tenant's ledger backwards in time.
        WHERE tenant = $1 AND conversation_id BETWEEN $2 AND $2
        ORDER BY conversation_id DESC, create_time DESC
        LIMIT 1
        """,
        tenant,
        conversation_id,
    )
    return model
