"""The one query that every turn makes."""

from trueloom.runtime.postgres.schema import Connection
from trueloom.tailor.domain.fit import StoredState
from trueloom.tailor.domain.tenant_index import Revisions
from trueloom.tailor.store import prayers
from trueloom.tailor.store.erasure import is_erased


async def read_state(
    sql: Connection, tenant: str, conversation_id: str = "", actor_id: str = ""
) -> StoredState:
    row = await sql.fetchrow(
        f"""
        WITH turns AS (
            SELECT tools, private, created_at FROM tailor.fits
            WHERE tenant = $1 AND conversation_id = $2 AND $2 <> ''
        )
        SELECT tools_revision, examples_revision, rules_revision, lanes_revision,
               (SELECT tools FROM turns ORDER BY created_at DESC LIMIT 1) AS earlier_tools,
               EXISTS (SELECT FROM turns WHERE private) OR {is_erased("$3")} AS private_history,
               EXISTS (
                   SELECT FROM tailor.prayers
                   WHERE tenant = $1 AND conversation_id = $2 AND state = 'granted'
               ) AS has_grants
        FROM tailor.tenants WHERE tenant = $1
        """,
        tenant,
        conversation_id,
        actor_id,
    )
    if row is None:
        return StoredState()
    granted = await prayers.granted(sql, tenant, conversation_id) if row["has_grants"] else ()
    earlier_tools = tuple(row["earlier_tools"] or ())
    return StoredState(Revisions(*row[:4]), tuple(granted), earlier_tools, row["private_history"])
