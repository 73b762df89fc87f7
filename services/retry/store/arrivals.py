"""The order of a conversation's human turns: each counts from when it was first heard of."""

from trueloom.retry.store.turns import LOCK_IF_QUIET
from trueloom.runtime.postgres.schema import Connection

_INSERT = "INSERT INTO retry.arrivals (tenant, conversation_id, turn_id) SELECT $1, $2, $3"


async def insert(sql: Connection, tenant: str, conversation_id: str, turn_id: str) -> None:
    await sql.execute(f"{_INSERT} ON CONFLICT DO NOTHING", tenant, conversation_id, turn_id)


async def insert_if_quiet(sql: Connection, tenant: str, conversation_id: str, turn_id: str) -> bool:
    """Does nothing if the conversation is erased or may have an open ticket."""
    query = f"""
        WITH quiet AS ({LOCK_IF_QUIET}), noted AS ({_INSERT} FROM quiet ON CONFLICT DO NOTHING)
        SELECT true FROM quiet
    """
    return bool(await sql.fetchval(query, tenant, conversation_id, turn_id))


async def overtaken(
    sql: Connection, tenant: str, conversation_id: str, turn_id: str
) -> bool | None:
    """Whether another human turn came after this one, or None if this one is news."""
    answer: bool | None = await sql.fetchval(
        """
        WITH heard AS NOT MATERIALIZED (
            SELECT turn_id, create_time FROM retry.arrivals
            WHERE (tenant, conversation_id) = ($1, $2)
            UNION ALL
            SELECT turn_id, create_time FROM retry.turns
            WHERE (tenant, conversation_id) = ($1, $2) AND origin = 'human'
        ), own AS MATERIALIZED (
            SELECT create_time FROM heard WHERE turn_id = $3
        )
        SELECT EXISTS (
            SELECT FROM heard AS later
            WHERE later.create_time > first.create_time
              AND first.create_time < ALL (
                  SELECT create_time FROM heard WHERE turn_id = later.turn_id
              )
        )
        FROM (SELECT create_time FROM own ORDER BY create_time LIMIT 1) AS first
        """,
        *(tenant, conversation_id, turn_id),
    )
    return answer
