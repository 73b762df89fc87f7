"""The catalogue's rows."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from asyncpg import Record

from trueloom.formats.tools import Tool, ToolAnnotations
from trueloom.runtime.paging import Page
from trueloom.runtime.postgres.schema import Connection
from trueloom.search.embedder import Vectors
from trueloom.tailor.domain.catalogue import CatalogueTool
from trueloom.tailor.store.vectors import vector_columns, vector_in

_COLUMNS = "alias, server, name, description, input_schema, annotations"


async def load(
    sql: Connection, tenant: str, embedder: str
) -> list[tuple[CatalogueTool, Vectors | None]]:
    rows = await sql.fetch(
        f"SELECT {_COLUMNS}, embedder, vector FROM tailor.tools WHERE tenant = $1 ORDER BY alias",
        tenant,
    )
    return [(_tool(row), vector_in(row, embedder)) for row in rows]


async def definitions(sql: Connection, tenant: str) -> list[CatalogueTool]:
    rows = await sql.fetch(f"SELECT {_COLUMNS} FROM tailor.tools WHERE tenant = $1", tenant)
    return [_tool(row) for row in rows]


async def page(sql: Connection, tenant: str, server: str | None, at: Page) -> list[CatalogueTool]:
    rows = await sql.fetch(
        f"""
        SELECT {_COLUMNS} FROM tailor.tools
        WHERE tenant = $1 AND ($2::text IS NULL OR server = $2) AND alias > $3
        ORDER BY alias LIMIT $4
        """,
        tenant,
        server,
        at.after or "",
        at.limit,
    )
    return [_tool(row) for row in rows]


async def save(
    sql: Connection,
    tenant: str,
    tools: Iterable[tuple[CatalogueTool, Vectors | None]],
    embedder: str,
) -> None:
    await sql.executemany(
        f"""
        INSERT INTO tailor.tools (tenant, {_COLUMNS}, embedder, vector)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
        ON CONFLICT (tenant, alias) DO UPDATE
        SET description = $5, input_schema = $6, annotations = $7, embedder = $8, vector = $9
        """,
        [(tenant, *_values(entry), *vector_columns(vector, embedder)) for entry, vector in tools],
    )


async def delete(sql: Connection, tenant: str, aliases: Sequence[str]) -> int:
    """Takes all that was learned of the tools too, since another tool may get their alias."""
    gone = await sql.fetch(
        "DELETE FROM tailor.tools WHERE tenant = $1 AND alias = ANY($2) RETURNING alias",
        tenant,
        aliases,
    )
    for table, column, only in (
        ("examples", "tools", "true"),
        ("sightings", "used", "true"),
        ("lanes", "tools", "kind = 'learned'"),
    ):
        affected = f"tenant = $1 AND {column} && $2 AND {only}"
        others = f"ARRAY(SELECT alias FROM unnest({column}) AS alias WHERE alias <> ALL($2))"
        for statement in (
            f"DELETE FROM tailor.{table} WHERE {affected} AND {column} <@ $2",
            f"UPDATE tailor.{table} SET {column} = {others} WHERE {affected}",
        ):
            await sql.execute(statement, tenant, aliases)
    return len(gone)


def _values(entry: CatalogueTool) -> tuple[str, ...]:
    tool, annotations = entry.tool, json.dumps(asdict(entry.tool.annotations))
    return entry.alias, entry.server, tool.name, tool.description, tool.input_schema, annotations


def _tool(row: Record) -> CatalogueTool:
    annotations = ToolAnnotations(**json.loads(row["annotations"]))
    tool = Tool(row["name"], row["description"], row["input_schema"], annotations)
    return CatalogueTool(tool, row["server"], row["alias"])
