"""Recall's schema, and the codecs that its connections need."""

import json
from pathlib import Path

from pgvector.asyncpg import register_vector

from trueloom.runtime.postgres.schema import Connection, Schema


async def _register_codecs(sql: Connection) -> None:
    # Some hosts install extensions in a schema of their own, which is then on the search path.
    home = await sql.fetchval(
        "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"
    )
    await register_vector(sql, schema=home)
    await sql.set_type_codec("jsonb", schema="pg_catalog", encoder=json.dumps, decoder=json.loads)


SCHEMA = Schema("recall", Path(__file__).parent.parent / "migrations", _register_codecs)
