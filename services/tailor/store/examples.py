"""Examples, imported or learned from a conversation."""

import hashlib
from collections.abc import Iterable

from trueloom.runtime.context import TurnContext
from trueloom.runtime.postgres.schema import Connection
from trueloom.tailor.domain.search.toolbox import StoredExample
from trueloom.tailor.store import tenants
from trueloom.tailor.store.vectors import vector_columns, vector_in


async def load(
    sql: Connection, tenant: str, embedder: str, *, after: int, through: int
) -> list[StoredExample]:
    """The examples written between two revisions, oldest first."""
    rows = await sql.fetch(
        """
        SELECT message, tools, embedder, vector, conversation_id <> '' AS from_traffic
        FROM tailor.examples
        WHERE tenant = $1 AND revision > $2 AND revision <= $3 ORDER BY id
        """,
        tenant,
        after,
        through,
    )
    return [
        StoredExample(
            row["message"], tuple(row["tools"]), vector_in(row, embedder), row["from_traffic"]
        )
        for row in rows
    ]


async def imported(sql: Connection, tenant: str) -> dict[str, tuple[str, ...]]:
    """The tools of each imported message."""
    rows = await sql.fetch(
        "SELECT message, tools FROM tailor.examples WHERE tenant = $1 AND conversation_id = ''",
        tenant,
    )
    return {row["message"]: tuple(row["tools"]) for row in rows}


async def save_imported(
    sql: Connection, tenant: str, examples: Iterable[StoredExample], embedder: str
) -> None:
    revision = await tenants.advance(sql, tenant, "examples")
    await sql.executemany(
        f"{_INSERT} DO UPDATE SET tools = $5, revision = $6, embedder = $7, vector = $8",
        [(tenant, "", *_values(example, revision, embedder), "") for example in examples],
    )


async def add_learned(
    sql: Connection, tenant: str, context: TurnContext, example: StoredExample, embedder: str
) -> bool:
    """False if this conversation has already taught the same message."""
    revision = await tenants.advance(sql, tenant, "examples")
    values = (
        tenant,
        context.conversation_id,
        *_values(example, revision, embedder),
        context.actor_id,
    )
    return bool(await sql.fetchval(f"{_INSERT} DO NOTHING RETURNING true", *values))


async def save_vectors(
    sql: Connection, tenant: str, examples: Iterable[StoredExample], embedder: str
) -> None:
    await sql.executemany(
        "UPDATE tailor.examples SET embedder = $3, vector = $4 WHERE tenant = $1 AND digest = $2",
        [
            (tenant, _digest(example), *vector_columns(example.vector, embedder))
            for example in examples
        ],
    )


async def without_vectors(sql: Connection, tenant: str, embedder: str) -> list[str]:
    rows = await sql.fetch(
        """
        SELECT DISTINCT message FROM tailor.examples
        WHERE tenant = $1 AND embedder IS DISTINCT FROM $2
        """,
        tenant,
        embedder,
    )
    return [row["message"] for row in rows]


_INSERT = """
    INSERT INTO tailor.examples
        (tenant, conversation_id, digest, message, tools, revision, embedder, vector, actor_id)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
    ON CONFLICT (tenant, digest, conversation_id)
"""


def _values(example: StoredExample, revision: int, embedder: str) -> tuple[object, ...]:
    vector = vector_columns(example.vector, embedder)
    return _digest(example), example.message, example.tools, revision, *vector


def _digest(example: StoredExample) -> bytes:
    return hashlib.sha256(example.message.encode()).digest()
