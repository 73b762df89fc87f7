"""The rows behind the view `tailor.lane_log`."""

from collections.abc import Sequence
from dataclasses import dataclass

from trueloom.runtime.context import TurnContext
from trueloom.runtime.postgres.schema import Connection
from trueloom.tailor.domain.fit import Fit
from trueloom.tailor.domain.model_tier import ModelOutcome
from trueloom.tailor.store.erasure import is_erased


@dataclass(frozen=True, slots=True)
class Entry:
    tenant: str
    context: TurnContext
    message: str | None
    teachable: bool
    fit: Fit


@dataclass(frozen=True, slots=True)
class Logged:
    teachable_message: str | None
    model_found_none: bool
    reported: bool


async def append(sql: Connection, entries: Sequence[Entry]) -> None:
    """A turn fitted again replaces its row until it is reported. Once private, it stays so."""
    await sql.executemany(
        f"""
        INSERT INTO tailor.fits AS old (
            tenant, conversation_id, turn_id, actor_id, private, message, teachable,
            tier, lanes, tools, rules, model_outcome, skipped
        )
        SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13
        WHERE NOT {is_erased("$4")}
        ON CONFLICT (tenant, conversation_id, turn_id) DO UPDATE
        SET private = old.private OR $5, message = CASE WHEN NOT old.private THEN $6 END,
            teachable = $7, tier = $8, lanes = $9, tools = $10, rules = $11, model_outcome = $12,
            skipped = $13, actor_id = coalesce(nullif($4, ''), old.actor_id)
        WHERE old.used IS NULL OR $5
        """,
        [_values(entry) for entry in entries],
    )


async def find(sql: Connection, tenant: str, context: TurnContext) -> Logged | None:
    row = await sql.fetchrow(
        """
        SELECT CASE WHEN teachable THEN message END, model_outcome IS NOT DISTINCT FROM $4,
               used IS NOT NULL
        FROM tailor.fits WHERE tenant = $1 AND conversation_id = $2 AND turn_id = $3
        """,
        tenant,
        context.conversation_id,
        context.turn_id,
        ModelOutcome.NONE,
    )
    return None if row is None else Logged(*row)


async def report(sql: Connection, tenant: str, context: TurnContext, used: Sequence[str]) -> bool:
    """False if the turn has been reported before."""
    return bool(
        await sql.fetchval(
            """
            UPDATE tailor.fits
            SET used = $4, private = private OR $5, message = CASE WHEN NOT $5 THEN message END
            WHERE tenant = $1 AND conversation_id = $2 AND turn_id = $3 AND used IS NULL
            RETURNING true
            """,
            tenant,
            context.conversation_id,
            context.turn_id,
            used,
            context.private,
        )
    )


def _values(entry: Entry) -> tuple[object, ...]:
    context, fit = entry.context, entry.fit
    return (
        entry.tenant,
        context.conversation_id,
        context.turn_id,
        context.actor_id,
        context.private,
        entry.message,
        entry.teachable,
        fit.tier,
        fit.lanes,
        [tool.entry.alias for tool in fit.tools],
        [chosen.rule.id for chosen in fit.sermon],
        fit.model_outcome,
        fit.skipped,
    )
