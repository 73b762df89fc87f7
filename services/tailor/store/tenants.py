"""A tenant's revisions, and the lock that orders its writes."""

from typing import Literal

from trueloom.runtime.postgres.schema import Connection


async def lock(sql: Connection, tenant: str) -> None:
    """Waits for the tenant's other edits. Turns are still fitted and logged meanwhile."""
    await _ensure(sql, tenant)
    await sql.execute("SELECT FROM tailor.tenants WHERE tenant = $1 FOR NO KEY UPDATE", tenant)


async def hold_off_erasure(sql: Connection, tenant: str) -> None:
    """From here to the commit, a check for a tombstone stays true."""
    held = "SELECT true FROM tailor.tenants WHERE tenant = $1 FOR KEY SHARE"
    if not await sql.fetchval(held, tenant):
        await _ensure(sql, tenant)
        await sql.execute(held, tenant)


async def lock_for_erasure(sql: Connection, tenant: str) -> None:
    await _ensure(sql, tenant)
    await sql.execute("SELECT FROM tailor.tenants WHERE tenant = $1 FOR UPDATE", tenant)


async def advance(
    sql: Connection, tenant: str, part: Literal["tools", "examples", "rules", "lanes"]
) -> int:
    """Tells every replica that its index of `part` is stale. Takes the same lock as `lock`."""
    revision: int = await sql.fetchval(
        f"""
        UPDATE tailor.tenants SET {part}_revision = {part}_revision + 1
        WHERE tenant = $1 RETURNING {part}_revision
        """,
        tenant,
    )
    return revision


async def _ensure(sql: Connection, tenant: str) -> None:
    await sql.execute("INSERT INTO tailor.tenants VALUES ($1) ON CONFLICT DO NOTHING", tenant)
