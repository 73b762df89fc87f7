"""Erases what a conversation or a person left, and tells which later writes to refuse."""

from collections.abc import Sequence
from dataclasses import dataclass

from trueloom.runtime.context import TurnContext
from trueloom.runtime.errors import Erased
from trueloom.runtime.postgres.schema import Connection


@dataclass(frozen=True, slots=True)
class Deleted:
    turns: int
    prayers: int
    examples: int
    sighted_lanes: Sequence[str]
    """The lanes whose words the turns had used."""


def is_erased(actor: str) -> str:
    """SQL for whether conversation $2 of tenant $1, or the actor in this parameter, was erased."""
    return f"""(
        EXISTS (SELECT FROM tailor.erased_conversations WHERE tenant = $1 AND conversation_id = $2)
        OR EXISTS (
            SELECT FROM tailor.erased_actors
            WHERE tenant = $1 AND digest = sha256(convert_to({actor}, 'UTF8'))
        )
    )"""


async def refuse_if_erased(sql: Connection, tenant: str, context: TurnContext) -> None:
    query = f"SELECT {is_erased('$3')}"
    if await sql.fetchval(query, tenant, context.conversation_id, ""):
        raise Erased("this conversation was erased", field="context.conversation_id")
    if context.actor_id and await sql.fetchval(query, tenant, "", context.actor_id):
        raise Erased("this actor was erased", field="context.actor_id")


async def erase_conversation(sql: Connection, tenant: str, conversation_id: str) -> Deleted:
    tombstone = "INSERT INTO tailor.erased_conversations VALUES ($1, $2) ON CONFLICT DO NOTHING"
    await sql.execute(tombstone, tenant, conversation_id)
    theirs = "tenant = $1 AND conversation_id = $2"
    return await _delete(sql, theirs, theirs, tenant, conversation_id)


async def mark_actor(sql: Connection, tenant: str, actor_id: str) -> None:
    await sql.execute(
        """
        INSERT INTO tailor.erased_actors VALUES ($1, sha256(convert_to($2, 'UTF8')))
        ON CONFLICT DO NOTHING
        """,
        *(tenant, actor_id),
    )


async def conversations_of(sql: Connection, tenant: str, actor_id: str) -> list[str]:
    """Reads the tenant's whole log. An index would cost every turn for a rare call's sake."""
    query = " UNION ".join(
        f"SELECT conversation_id FROM tailor.{table} WHERE tenant = $1 AND actor_id = $2"
        for table in ("fits", "prayers", "examples", "sightings")
    )
    return [row["conversation_id"] for row in await sql.fetch(query, tenant, actor_id)]


async def erase_actor_from(
    sql: Connection, tenant: str, actor_id: str, conversation_ids: Sequence[str]
) -> Deleted:
    """A turn that names nobody is theirs if nobody else is in its conversation.

    What names nobody and was learned there goes in any case, since older rows never name anyone.
    """
    shared = await sql.fetchval(
        """
        SELECT ARRAY(
            SELECT DISTINCT conversation_id FROM tailor.fits
            WHERE tenant = $1 AND conversation_id = ANY($3) AND actor_id NOT IN ('', $2)
        )
        """,
        *(tenant, actor_id, conversation_ids),
    )
    # A private turn has no text, and its row keeps others' follow-ups from an outside model.
    await sql.execute(
        """
        UPDATE tailor.fits SET actor_id = '', lanes = '{}', tools = '{}', rules = '{}', used = '{}'
        WHERE tenant = $1 AND actor_id = $2 AND conversation_id = ANY($3) AND private
          AND conversation_id <> ''
        """,
        *(tenant, actor_id, shared),
    )
    # No conversation is the empty one, which also holds the imported examples.
    learned = """tenant = $1 AND conversation_id = ANY($3)
        AND (actor_id = $2 OR actor_id = '' AND conversation_id <> '')"""
    logged = f"{learned} AND (actor_id = $2 OR conversation_id <> ALL($4))"
    return await _delete(sql, logged, learned, tenant, actor_id, conversation_ids, shared)


async def _delete(sql: Connection, logged: str, learned: str, *values: object) -> Deleted:
    (row,) = await sql.fetch(
        f"""
        WITH fits AS (DELETE FROM tailor.fits WHERE {logged} RETURNING 1),
             prayers AS (DELETE FROM tailor.prayers WHERE {logged} RETURNING 1),
             examples AS (DELETE FROM tailor.examples WHERE {learned} RETURNING 1),
             sightings AS (DELETE FROM tailor.sightings WHERE {learned} RETURNING lane_id),
             announced AS (UPDATE tailor.tenants SET erasures = erasures + 1 WHERE tenant = $1)
        SELECT (SELECT count(*) FROM fits), (SELECT count(*) FROM prayers),
               (SELECT count(*) FROM examples), ARRAY(SELECT DISTINCT lane_id FROM sightings)
        """,
        *values,
    )
    return Deleted(*row)


async def counts_by_tenant(sql: Connection) -> dict[str, int]:
    rows = await sql.fetch("SELECT tenant, erasures FROM tailor.tenants WHERE erasures > 0")
    return {row["tenant"]: row["erasures"] for row in rows}
