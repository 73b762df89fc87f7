"""A service's schema, and the numbered SQL files that build it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import asyncpg

from trueloom.runtime.errors import StartupError

if TYPE_CHECKING:
    Connection: TypeAlias = asyncpg.Connection[asyncpg.Record]
else:
    Connection = asyncpg.Connection

# One lock for every schema, since extensions belong to the whole database.
_MIGRATION_LOCK = int.from_bytes(b"trueloom")


@dataclass(frozen=True, slots=True)
class Schema:
    name: str
    migrations: Path
    """A folder of files named like `0001_notes.sql`. A released one is never edited."""
    on_connect: Callable[[Connection], Awaitable[object]] | None = None
    """Prepares each pooled connection, as by registering codecs."""

    def steps(self) -> dict[int, Path]:
        files = sorted(self.migrations.glob("*.sql"))
        return {int(file.name.partition("_")[0]): file for file in files}


async def migrate(sql: Connection, schema: Schema) -> list[str]:
    """Applies what is missing, all or none of it, and names what it applied."""
    try:
        async with sql.transaction():
            await sql.execute("SELECT pg_advisory_xact_lock($1)", _MIGRATION_LOCK)
            current = await _version(sql, schema)
            missing = {n: file for n, file in schema.steps().items() if n > current}
            if not current:
                await _create(sql, schema)
            for number, file in missing.items():
                await sql.execute(file.read_text("utf-8"))
                await sql.execute(f"INSERT INTO {schema.name}.migrations VALUES ($1)", number)
    except asyncpg.PostgresError as error:
        raise StartupError(
            f"Cannot migrate the schema {schema.name}, which is unchanged: {error}"
        ) from None
    return [file.stem for file in missing.values()]


async def require_current(sql: Connection, schema: Schema) -> None:
    """Refuses an older schema. A newer one only adds, so a rolled-back release runs on it."""
    found, needed = await _version(sql, schema), max(schema.steps())
    if found < needed:
        raise StartupError(
            f"The schema {schema.name} is at version {found} and this release needs {needed}. "
            "Run `trueloom migrate`."
        )


async def _version(sql: Connection, schema: Schema) -> int:
    # A query of the catalogue sees what the lock's last holder committed; a cached lookup may not.
    exists = await sql.fetchval(
        "SELECT true FROM pg_tables WHERE schemaname = $1 AND tablename = 'migrations'", schema.name
    )
    if not exists:
        return 0
    return int(await sql.fetchval(f"SELECT max(version) FROM {schema.name}.migrations") or 0)


async def _create(sql: Connection, schema: Schema) -> None:
    # IF NOT EXISTS needs the right to create, which the owner of a ready-made schema may lack.
    if not await sql.fetchval("SELECT true FROM pg_namespace WHERE nspname = $1", schema.name):
        await sql.execute(f"CREATE SCHEMA {schema.name}")
    await sql.execute(
        f"""
        CREATE TABLE IF NOT EXISTS {schema.name}.migrations (
            version integer PRIMARY KEY,
            applied_at timestamptz NOT NULL DEFAULT now()
        )
        """
    )
