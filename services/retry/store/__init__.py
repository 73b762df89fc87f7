"""The retry service's SQL. Each function runs on its caller's connection and transaction.

Queries name their columns. A prepared `SELECT *` fails when a newer release adds a column under it.
"""

import json
from pathlib import Path

from trueloom.runtime.postgres.schema import Connection, Schema


async def _decode_json(sql: Connection) -> None:
    await sql.set_type_codec("jsonb", schema="pg_catalog", encoder=json.dumps, decoder=json.loads)


SCHEMA = Schema("retry", Path(__file__).parent.parent / "migrations", _decode_json)
