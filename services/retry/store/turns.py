"""The ledger's rows."""

from dataclasses import asdict
from typing import Any

from asyncpg import Record
from pydantic import TypeAdapter

from trueloom.formats.activity import Activity
from trueloom.retry.domain.turn import LedgerFinding, LedgerTurn, WriteCall
from trueloom.retry.domain.verdict import (
    Fate,
    Finish,
    GateAction,
    GateMode,
    Reason,
    ReplyShape,
    Review,
    UncheckedReason,
)
from trueloom.runtime.context import Origin
from trueloom.runtime.postgres.schema import Connection

_INSERT = """
    INSERT INTO retry.turns (
        tenant, conversation_id, turn_id, model, task, attempt, actor_id, origin, private, mode,
        action, shape, score, sentinel_followed, finish, outcome, reason, unchecked, findings,
        writes, metadata, user_message, reply, traceparent, auto_retry_of, suspicion, shown_bytes,
        activity, signals, blocked, fault_shown, fallback
    )
    SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19,
           $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30, $31, $32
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
        {_INSERT} FROM quiet WHERE NOT retry.is_erased($1, $7)
        ON CONFLICT DO NOTHING
        RETURNING 1
    ), taught AS (
        INSERT INTO retry.lessons (tenant, model, task, clean, sentinel_followed)
        SELECT $1, $4, $5, $33, $14 FROM recorded WHERE $33::boolean IS NOT NULL
    )
    SELECT true FROM recorded
"""

_OF_TICKET = """(
    SELECT {} FROM retry.tickets AS ticket
    WHERE (ticket.tenant, ticket.conversation_id, ticket.turn_id)
        = (turn.tenant, turn.conversation_id, turn.turn_id)
)"""
_ACTIVITY = TypeAdapter(Activity)


def select(*, with_activity: bool) -> str:
    """A query of whole turns, up to its WHERE."""
    computed = {
        "fate": "retry.fate(turn)",
        "ticket_id": _OF_TICKET.format("id"),
        "retry_turn_id": _OF_TICKET.format("retry_turn_id"),
    }
    if not with_activity:
        computed |= {"activity": "NULL", "signals": "NULL"}
    columns = (f"{computed.get(name, name)} AS {name}" for name in LedgerTurn.__dataclass_fields__)
    return f"SELECT {', '.join(columns)} FROM retry.turns AS turn"


async def insert(sql: Connection, tenant: str, turn: LedgerTurn) -> None:
    await sql.execute(_INSERT, *_values(tenant, turn))


async def insert_if_quiet(sql: Connection, tenant: str, turn: LedgerTurn) -> bool:
    """Records a turn and its lesson in one statement, as most reports allow.

    Does nothing if the turn is known, or erased, or its conversation may have an open ticket.
    """
    lesson = turn.lesson()
    clean = lesson.clean if lesson else None
    return bool(await sql.fetchval(_INSERT_IF_QUIET, *_values(tenant, turn), clean))


async def amend(sql: Connection, tenant: str, turn: LedgerTurn) -> None:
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


async def review(sql: Connection, tenant: str, turn: LedgerTurn) -> None:
    """Stores the turn's review and its findings'. Call it with the turn locked."""
    await sql.execute(
        """
        UPDATE retry.turns SET review = $5, findings = $6
        WHERE (tenant, conversation_id, turn_id, attempt) = ($1, $2, $3, $4)
        """,
        *_key(tenant, turn),
        turn.review,
        [asdict(finding) for finding in turn.findings] or None,
    )


async def attempts(
    sql: Connection,
    tenant: str,
    conversation_id: str,
    turn_id: str,
    *,
    with_activity: bool = False,
    lock: bool = False,
) -> list[LedgerTurn]:
    rows = await sql.fetch(
        f"""
        {select(with_activity=with_activity)}
        WHERE (tenant, conversation_id, turn_id) = ($1, $2, $3)
        ORDER BY attempt {"FOR UPDATE" if lock else ""}
        """,
        tenant,
        conversation_id,
        turn_id,
    )
    return [read_row(row) for row in rows]


def _key(tenant: str, turn: LedgerTurn) -> tuple[str, str, str, int]:
    return tenant, turn.conversation_id, turn.turn_id, turn.attempt


def _values(tenant: str, turn: LedgerTurn) -> tuple[Any, ...]:
    return (
        *(tenant, turn.conversation_id, turn.turn_id, turn.model, turn.task, turn.attempt),
        *(turn.actor_id, turn.origin, turn.private, turn.mode, turn.action, turn.shape, turn.score),
        *(turn.sentinel_followed, turn.finish, turn.outcome, turn.reason, turn.unchecked or None),
        [asdict(finding) for finding in turn.findings] or None,
        [asdict(write) for write in turn.writes] or None,
        *(turn.metadata or None, turn.user_message, turn.reply),
        *(turn.traceparent, turn.auto_retry_of, turn.suspicion, turn.shown_bytes),
        turn.activity and _ACTIVITY.dump_python(turn.activity, mode="json", exclude_defaults=True),
        turn.signals or None,
        *(turn.blocked, turn.fault_shown, turn.fallback),
    )


def read_row(row: Record) -> LedgerTurn:
    typed: dict[str, Any] = {
        "origin": Origin(row["origin"]),
        "mode": GateMode(row["mode"]),
        "action": GateAction(row["action"]),
        "shape": row["shape"] and ReplyShape(row["shape"]),
        "finish": Finish(row["finish"]),
        "reason": Reason(row["reason"]),
        "unchecked": tuple(map(UncheckedReason, row["unchecked"] or ())),
        "findings": tuple(LedgerFinding(**finding) for finding in row["findings"] or ()),
        "writes": tuple(WriteCall(**write) for write in row["writes"] or ()),
        "metadata": row["metadata"] or {},
        "fate": row["fate"] and Fate(row["fate"]),
        "review": row["review"] and Review(row["review"]),
        "activity": None if row["activity"] is None else _ACTIVITY.validate_python(row["activity"]),
        "signals": row["signals"] or {},
    }
    return LedgerTurn(**{name: row[name] for name in LedgerTurn.__dataclass_fields__} | typed)
