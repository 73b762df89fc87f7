"""The ledger's rows."""

from dataclasses import asdict
from typing import Any

from asyncpg import Record

from trueloom.retry.domain.turn import (
    Action,
    Finding,
    Finish,
    Mode,
    Reason,
    Shape,
    Turn,
    Unchecked,
    Write,
)
from trueloom.retry.store.pages import fetch_page
from trueloom.runtime.context import Origin
from trueloom.runtime.paging import Page
from trueloom.runtime.postgres.schema import Connection

_INSERT = """
    INSERT INTO retry.turns (
        tenant, conversation_id, turn_id, model, task, attempt, actor_id, origin, private, mode,
        action, shape, score, sentinel_followed, finish, outcome, reason, unchecked, findings,
        writes, metadata, user_message, reply, traceparent, auto_retry_of
    )
    SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19,
           $20, $21, $22, $23, $24, $25
"""

# The upsert takes the conversation's lock, and its WHERE sees the row as the last holder left it.
LOCK_IF_QUIET = """
    INSERT INTO retry.conversations AS known (tenant, conversation_id) VALUES ($1, $2)
    ON CONFLICT (tenant, conversation_id) DO UPDATE SET quiet = true
    WHERE known.quiet AND NOT known.erased
    RETURNING 1
"""
_INSERT_IF_QUIET = f"""
    WITH quiet AS ({LOCK_IF_QUIET}), recorded AS (
        {_INSERT} FROM quiet
        ON CONFLICT DO NOTHING
        RETURNING 1
    ), taught AS (
        INSERT INTO retry.lessons (tenant, model, task, clean, sentinel_followed)
        SELECT $1, $4, $5, $26, $14 FROM recorded WHERE $26::boolean IS NOT NULL
    )
    SELECT true FROM recorded
"""

_SELECT = f"""
    SELECT {", ".join(name for name in Turn.__dataclass_fields__ if name != "ticket_id")}, (
        SELECT id FROM retry.tickets AS ticket
        WHERE (ticket.tenant, ticket.conversation_id, ticket.turn_id)
            = (turn.tenant, turn.conversation_id, turn.turn_id)
    ) AS ticket_id
    FROM retry.turns AS turn
"""
_BYTES = """
    coalesce(octet_length(user_message), 0) + coalesce(octet_length(reply), 0)
    + octet_length(concat(findings, writes))
"""


async def insert(sql: Connection, tenant: str, turn: Turn) -> None:
    await sql.execute(_INSERT, *_values(tenant, turn))


async def insert_if_quiet(sql: Connection, tenant: str, turn: Turn) -> bool:
    """Records a turn and its lesson in one statement, as most reports allow.

    Does nothing if the turn is known, or its conversation is erased or may have an open ticket.
    """
    lesson = turn.lesson()
    clean = lesson.clean if lesson else None
    return bool(await sql.fetchval(_INSERT_IF_QUIET, *_values(tenant, turn), clean))


async def amend(sql: Connection, tenant: str, turn: Turn) -> None:
    await sql.execute(
        """
        UPDATE retry.turns SET action = $5, reason = $6, flagged = $7
        WHERE (tenant, conversation_id, turn_id, attempt) = ($1, $2, $3, $4)
        """,
        *_key(tenant, turn),
        turn.action,
        turn.reason,
        turn.flagged,
    )


async def review(sql: Connection, tenant: str, turn: Turn, index: int, correct: bool) -> None:
    await sql.execute(
        """
        UPDATE retry.turns SET findings = jsonb_set(findings, ARRAY[$5, 'correct'], $6)
        WHERE (tenant, conversation_id, turn_id, attempt) = ($1, $2, $3, $4)
        """,
        *_key(tenant, turn),
        str(index),
        correct,
    )


async def attempts(sql: Connection, tenant: str, conversation_id: str, turn_id: str) -> list[Turn]:
    rows = await sql.fetch(
        f"{_SELECT} WHERE (tenant, conversation_id, turn_id) = ($1, $2, $3) ORDER BY attempt",
        tenant,
        conversation_id,
        turn_id,
    )
    return [_turn(row) for row in rows]


async def newest(
    sql: Connection, tenant: str, page: Page, *, conversation_id: str, model: str, slug: str
) -> tuple[list[Turn], str]:
    """A page, and the next one's token. An empty filter lets everything through."""
    rows, token = await fetch_page(
        sql,
        f"""
        {_SELECT}
        WHERE tenant = $1
          AND ($2 = '' OR conversation_id = $2)
          AND ($3 = '' OR model = $3)
          AND ($4 = '' OR findings @> jsonb_build_array(jsonb_build_object('slug', $4)))
        """,
        (tenant, conversation_id, model, slug),
        page,
        tie_breakers=("conversation_id", "turn_id", "attempt"),
        row_bytes=_BYTES,
    )
    return [_turn(row) for row in rows], token


def _key(tenant: str, turn: Turn) -> tuple[str, str, str, int]:
    return tenant, turn.conversation_id, turn.turn_id, turn.attempt


def _values(tenant: str, turn: Turn) -> tuple[Any, ...]:
    return (
        *(tenant, turn.conversation_id, turn.turn_id, turn.model, turn.task, turn.attempt),
        *(turn.actor_id, turn.origin, turn.private, turn.mode, turn.action, turn.shape, turn.score),
        *(turn.sentinel_followed, turn.finish, turn.outcome, turn.reason, turn.unchecked or None),
        [asdict(finding) for finding in turn.findings] or None,
        [asdict(write) for write in turn.writes] or None,
        *(turn.metadata or None, turn.user_message, turn.reply),
        *(turn.traceparent, turn.auto_retry_of),
    )


def _turn(row: Record) -> Turn:
    typed: dict[str, Any] = {
        "origin": Origin(row["origin"]),
        "mode": Mode(row["mode"]),
        "action": Action(row["action"]),
        "shape": row["shape"] and Shape(row["shape"]),
        "finish": Finish(row["finish"]),
        "reason": Reason(row["reason"]),
        "unchecked": tuple(map(Unchecked, row["unchecked"] or ())),
        "findings": tuple(Finding(**finding) for finding in row["findings"] or ()),
        "writes": tuple(Write(**write) for write in row["writes"] or ()),
        "metadata": row["metadata"] or {},
    }
    return Turn(**{name: row[name] for name in Turn.__dataclass_fields__} | typed)
