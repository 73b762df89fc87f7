"""The queue's rows. A ticket is changed only while its row is locked."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

from asyncpg import Record

from trueloom.retry.domain.ticket import Holder, Ticket, TicketState
from trueloom.retry.domain.turn import WriteCall
from trueloom.retry.store.pages import fetch_page
from trueloom.runtime.errors import NotFound
from trueloom.runtime.paging import Page
from trueloom.runtime.postgres.schema import Connection

# NOTIFY on this channel, with a tenant as payload, says that a ticket has become pending.
PENDING_CHANNEL = "retry_pending"
# Spelled as in the index `open_tickets`, so that the planner can use it.
IS_OPEN = "state IN ('pending', 'leased', 'begun')"

_COLUMNS = [field.name for field in fields(Ticket)]
_SELECT = f"SELECT tenant, {', '.join(_COLUMNS)} FROM retry.tickets"
_SAVE = f"""
    INSERT INTO retry.tickets (tenant, {", ".join(_COLUMNS)})
    VALUES ($1, {", ".join(f"${number}" for number, _ in enumerate(_COLUMNS, 2))})
    ON CONFLICT (tenant, id) DO UPDATE
    SET {", ".join(f"{column} = excluded.{column}" for column in _COLUMNS)}
"""


async def clock(sql: Connection) -> datetime:
    """Read after the locks are held, so that time never runs backwards for a row."""
    now: datetime = await sql.fetchval("SELECT clock_timestamp()")
    return now


async def save(sql: Connection, tenant: str, tickets: Iterable[Ticket]) -> None:
    for ticket in tickets:
        row = {column: getattr(ticket, column) for column in _COLUMNS}
        row["writes"] = [asdict(write) for write in ticket.writes]
        await sql.execute(_SAVE, tenant, *row.values())
        if ticket.state is TicketState.PENDING:
            await sql.execute("SELECT pg_notify($1, $2)", PENDING_CHANNEL, tenant)


async def lock(sql: Connection, tenant: str, ticket_id: str, field: str) -> Ticket:
    query = f"{_SELECT} WHERE (tenant, id) = ($1, $2) FOR UPDATE"
    if row := await sql.fetchrow(query, tenant, ticket_id):
        return _ticket(row)
    raise NotFound("there is no such ticket", field=field)


async def lock_relevant(
    sql: Connection, tenant: str, conversation_id: str, turn_id: str, since: datetime
) -> list[Ticket]:
    rows = await sql.fetch(
        f"""
        {_SELECT}
        WHERE (tenant, conversation_id) = ($1, $2)
          AND ({IS_OPEN} OR turn_id = $3 OR create_time >= $4)
        FOR UPDATE
        """,
        *(tenant, conversation_id, turn_id, since),
    )
    return [_ticket(row) for row in rows]


async def lock_claimable(
    sql: Connection,
    tenant: str,
    metadata: Mapping[str, str],
    *,
    skip_private: bool,
    can_correct: bool,
    limit: int,
) -> list[Ticket]:
    rows = await sql.fetch(
        f"""
        {_SELECT}
        WHERE tenant = $1
          AND (state = 'pending' OR (state = 'leased' AND lease_expire_time <= now()))
          AND expire_time > now() AND metadata @> $2 AND NOT (private AND $3)
          AND (NOT correction OR $5)
        ORDER BY create_time
        LIMIT $4
        FOR UPDATE SKIP LOCKED
        """,
        *(tenant, metadata, skip_private, limit, can_correct),
    )
    return [_ticket(row) for row in rows]


async def lock_overdue(sql: Connection, limit: int) -> list[tuple[str, Ticket]]:
    """Every tenant's tickets whose stored state time has overtaken."""
    rows = await sql.fetch(
        f"""
        {_SELECT}
        WHERE {IS_OPEN}
          AND now() >= CASE state WHEN 'pending' THEN expire_time ELSE lease_expire_time END
        LIMIT $1
        FOR UPDATE SKIP LOCKED
        """,
        limit,
    )
    return [(row["tenant"], _ticket(row)) for row in rows]


async def tenants_with_pending(sql: Connection) -> list[str]:
    rows = await sql.fetch("SELECT DISTINCT tenant FROM retry.tickets WHERE state = 'pending'")
    return [row["tenant"] for row in rows]


async def backlog(sql: Connection) -> dict[TicketState, tuple[int, float]]:
    """For each open state in use, how many tickets are in it and the oldest one's age."""
    rows = await sql.fetch(
        f"""
        SELECT state, count(*), extract(epoch FROM now() - min(create_time))::float AS age
        FROM retry.tickets WHERE {IS_OPEN} GROUP BY state
        """
    )
    return {TicketState(row["state"]): (row["count"], row["age"]) for row in rows}


async def newest(
    sql: Connection, tenant: str, page: Page, *, conversation_id: str, state: TicketState | None
) -> tuple[list[Ticket], str]:
    """A page, and the next one's token. An empty filter lets everything through."""
    rows, token = await fetch_page(
        sql,
        f"""
        {_SELECT}
        WHERE tenant = $1
          AND ($2 = '' OR conversation_id = $2)
          AND ($3::text IS NULL OR state = $3)
        """,
        (tenant, conversation_id, state),
        page,
        tie_breakers=("id",),
        row_bytes="octet_length(concat(nudge, slugs, writes, metadata))",
    )
    return [_ticket(row) for row in rows], token


def _ticket(row: Record) -> Ticket:
    typed: dict[str, Any] = {
        "state": TicketState(row["state"]),
        "holder": Holder(row["holder"]),
        "slugs": tuple(row["slugs"]),
        "failed_writes": tuple(row["failed_writes"]),
        "writes": tuple(WriteCall(**write) for write in row["writes"]),
    }
    return Ticket(**{name: row[name] for name in _COLUMNS} | typed)
