"""Counts over the ledger. Each row's keys are the fields of its message in `stats.proto`."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from trueloom.runtime.postgres.schema import Connection

Rows = list[dict[str, Any]]

_MOST_ROWS = 1000
_PERIOD = """
    tenant = $1
    AND ($2::timestamptz IS NULL OR {0} >= $2) AND ($3::timestamptz IS NULL OR {0} < $3)
"""
_TURNS = f"retry.turns WHERE {_PERIOD.format('create_time')}"
_ANSWERED = f"retry.pairs WHERE {_PERIOD.format('first_time')} AND retry_turn_id IS NOT NULL"

_MODELS = f"""
    SELECT model,
           count(*) AS replies,
           count(*) FILTER (WHERE outcome = 'faulty') AS faulty,
           count(*) FILTER (WHERE flagged) AS flagged,
           count(*) FILTER (WHERE sentinel_followed) AS sentinel_followed
    FROM {_TURNS}
    GROUP BY model ORDER BY replies DESC, model
"""
_SLUGS = f"""
    WITH found AS (
        SELECT finding ->> 'slug' AS slug,
               count(*) AS findings,
               count(finding ->> 'correct') AS reviewed,
               count(*) FILTER (WHERE finding -> 'correct' = 'true') AS correct
        FROM (SELECT jsonb_array_elements(findings) AS finding FROM {_TURNS}) AS each_finding
        GROUP BY 1
    ), retried AS (
        SELECT slug, count(*) AS retries, count(*) FILTER (WHERE rescued) AS rescued
        FROM (SELECT unnest(first_slugs) AS slug, rescued FROM {_ANSWERED}) AS each_slug
        GROUP BY slug
    )
    SELECT * FROM found LEFT JOIN retried USING (slug) ORDER BY findings DESC, slug
"""
_PAIRS = f"""
    SELECT first_model, retry_model, count(*) AS retries, count(*) FILTER (WHERE rescued) AS rescued
    FROM {_ANSWERED}
    GROUP BY first_model, retry_model ORDER BY retries DESC, first_model, retry_model
"""
_DECISIONS = f"""
    SELECT reason, count(*) AS replies FROM {_TURNS} GROUP BY reason ORDER BY replies DESC, reason
"""


@dataclass(frozen=True, slots=True)
class Stats:
    models: Rows
    slugs: Rows
    pairs: Rows
    decisions: Rows


async def count(
    sql: Connection, tenant: str, start: datetime | None, end: datetime | None
) -> Stats:
    async def rows(query: str) -> Rows:
        found = await sql.fetch(f"{query} LIMIT {_MOST_ROWS}", tenant, start, end)
        return [dict(row) for row in found]

    await sql.execute("SET LOCAL plan_cache_mode = force_custom_plan")
    return Stats(
        await rows(_MODELS), await rows(_SLUGS), await rows(_PAIRS), await rows(_DECISIONS)
    )
