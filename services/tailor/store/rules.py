"""The rule book's rows: each rule's current version, and every version it has had."""

from collections.abc import Iterable, Sequence

from asyncpg import Record

from trueloom.runtime.paging import Page
from trueloom.runtime.postgres.schema import Connection
from trueloom.search.embedder import Vectors
from trueloom.tailor.domain.rules import Rule, RuleStatus
from trueloom.tailor.store.vectors import vector_columns, vector_in

_COLUMNS = "id, text, status, pinned, version, updated_at"


async def active(sql: Connection, tenant: str, embedder: str) -> list[tuple[Rule, Vectors | None]]:
    rows = await sql.fetch(
        f"""
        SELECT {_COLUMNS}, embedder, vector FROM tailor.rules
        WHERE tenant = $1 AND status = 'active' ORDER BY id
        """,
        tenant,
    )
    return [(_rule(row), vector_in(row, embedder)) for row in rows]


async def by_id(sql: Connection, tenant: str, ids: Sequence[str]) -> dict[str, Rule]:
    rows = await sql.fetch(
        f"SELECT {_COLUMNS} FROM tailor.rules WHERE tenant = $1 AND id = ANY($2)", tenant, ids
    )
    return {row["id"]: _rule(row) for row in rows}


async def page(sql: Connection, tenant: str, status: RuleStatus | None, at: Page) -> list[Rule]:
    rows = await sql.fetch(
        f"""
        SELECT {_COLUMNS} FROM tailor.rules
        WHERE tenant = $1 AND ($2::text IS NULL OR status = $2) AND id > $3 ORDER BY id LIMIT $4
        """,
        tenant,
        status,
        at.after or "",
        at.limit,
    )
    return [_rule(row) for row in rows]


async def revisions(sql: Connection, tenant: str, rule_id: str, at: Page) -> list[Rule]:
    rows = await sql.fetch(
        f"""
        SELECT {_COLUMNS} FROM tailor.rule_revisions
        WHERE tenant = $1 AND id = $2 AND version > $3 ORDER BY version LIMIT $4
        """,
        tenant,
        rule_id,
        at.after or 0,
        at.limit,
    )
    return [_rule(row) for row in rows]


async def save(
    sql: Connection, tenant: str, rules: Iterable[tuple[Rule, Vectors | None]], embedder: str
) -> None:
    """Writes each rule as its next version."""
    await sql.executemany(
        f"""
        WITH saved AS (
            INSERT INTO tailor.rules AS old
                (tenant, id, text, status, pinned, embedder, vector, version)
            VALUES ($1, $2, $3, $4, $5, $6, $7, 1)
            ON CONFLICT (tenant, id) DO UPDATE
            SET text = $3, status = $4, pinned = $5, embedder = $6, vector = $7,
                version = old.version + 1, updated_at = now()
            RETURNING tenant, {_COLUMNS}
        )
        INSERT INTO tailor.rule_revisions (tenant, {_COLUMNS}) SELECT tenant, {_COLUMNS} FROM saved
        """,
        [
            (tenant, rule.id, rule.text, rule.status, rule.pinned, *vector_columns(rows, embedder))
            for rule, rows in rules
        ],
    )


async def save_vectors(
    sql: Connection, tenant: str, rules: Iterable[tuple[Rule, Vectors | None]], embedder: str
) -> None:
    await sql.executemany(
        """
        UPDATE tailor.rules SET embedder = $4, vector = $5
        WHERE tenant = $1 AND id = $2 AND version = $3
        """,
        [(tenant, rule.id, rule.version, *vector_columns(rows, embedder)) for rule, rows in rules],
    )


def _rule(row: Record) -> Rule:
    status = RuleStatus(row["status"])
    return Rule(row["id"], row["text"], status, row["pinned"], row["version"], row["updated_at"])
