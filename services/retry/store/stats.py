"""Counts over any period of the ledger, at a cost that does not grow with its turns.

Whole days come from the daily counts, the whole hours around them from the hourly counts, and only
the minutes at either end from the turns themselves. Changes not yet folded in are added, so a
count is exact at once.
"""

from datetime import UTC, datetime, timedelta

from trueloom.retry.domain.selection import Selection
from trueloom.retry.domain.stats import Bucket, Count, Stats, add_up
from trueloom.runtime.postgres.schema import Connection

_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
_FOLDING_LOCK = int.from_bytes(b"counting")

_COLUMNS = "model, slug, measure, detail, n"
_FOLDED = f"SELECT start_time, {_COLUMNS} FROM retry.counts WHERE tenant = $1"
_FRESH = f"""
    SELECT create_time, {_COLUMNS} FROM retry.turns AS turn, retry.counts_of(turn) WHERE tenant = $1
"""
# From $3 to $8 the bounds are: start, first hour, first day, last day, last hour, end.
_COUNTS = f"""(
    {_FOLDED} AND span = 'day' AND start_time >= $5 AND start_time < $6
    UNION ALL {_FOLDED} AND span = 'hour' AND start_time >= $4 AND start_time < $5
    UNION ALL {_FOLDED} AND span = 'hour' AND start_time >= $6 AND start_time < $7
    UNION ALL SELECT start_time, {_COLUMNS} FROM retry.count_changes
        WHERE tenant = $1 AND start_time >= $4 AND start_time < $7
    UNION ALL {_FRESH} AND $3::timestamptz < $4 AND create_time >= $3 AND create_time < $4
    UNION ALL {_FRESH} AND $7 < $8::timestamptz AND create_time >= $7 AND create_time < $8
) AS counts WHERE $2 IN ('', model)"""

_TOTALS = f"""
    SELECT CASE slug WHEN '' THEN model ELSE '' END, slug, measure, detail, sum(n)::bigint
    FROM {_COUNTS}
    GROUP BY 1, 2, 3, 4 HAVING sum(n) <> 0
"""
_BY_PERIOD = f"""
    SELECT date_trunc($9, start_time, 'UTC'), CASE slug WHEN '' THEN model ELSE '' END, slug,
           measure, CASE measure WHEN 'faulty' THEN detail ELSE '' END, sum(n)::bigint
    FROM {_COUNTS} AND measure IN ('replies', 'faulty')
    GROUP BY 1, 2, 3, 4, 5 HAVING sum(n) <> 0
"""
_FOLD = """
    WITH taken AS (
        DELETE FROM retry.count_changes
        WHERE ctid = ANY(ARRAY(SELECT ctid FROM retry.count_changes LIMIT $1))
        RETURNING tenant, start_time, model, slug, measure, detail, n
    ), folded AS (
        INSERT INTO retry.counts AS known
        SELECT tenant, span, date_trunc(span, start_time, 'UTC'), model, slug, measure, detail,
               sum(n)
        FROM taken, unnest(ARRAY['hour', 'day']) AS span
        GROUP BY 1, 2, 3, 4, 5, 6, 7 HAVING sum(n) <> 0
        ON CONFLICT ON CONSTRAINT counts_pkey DO UPDATE SET n = known.n + excluded.n
        RETURNING ctid, n
    )
    SELECT (SELECT count(*) FROM taken), ARRAY(SELECT ctid FROM folded WHERE n = 0)
"""


async def count(sql: Connection, tenant: str, selection: Selection, bucket: Bucket | None) -> Stats:
    """Run it in a snapshot. Of the selection, only the model and the times are read."""
    start, end = (
        min(max(time, _EARLIEST), _LATEST)
        for time in (selection.start_time or _EARLIEST, selection.end_time or _LATEST)
    )
    first_hour, last_hour = _whole(start, end, timedelta(hours=1))
    days = _whole(first_hour, last_hour, timedelta(days=1))
    if bucket is Bucket.HOUR:
        days = (last_hour, last_hour)
    arguments = (tenant, selection.model, start, first_hour, *days, last_hour, end)

    # Planned for its bounds, so that the parts with nothing in them drop out.
    await sql.execute("SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off")
    totals = await sql.fetch(_TOTALS, *arguments)
    by_period = await sql.fetch(_BY_PERIOD, *arguments, bucket) if bucket else []
    return add_up((Count(*row) for row in totals), ((row[0], Count(*row[1:])) for row in by_period))


async def fold(sql: Connection, most: int) -> int:
    """Moves changes into the counts, and says how many. One replica does so at a time."""
    if not await sql.fetchval("SELECT pg_try_advisory_xact_lock($1)", _FOLDING_LOCK):
        return 0
    [(folded, emptied)] = await sql.fetch(_FOLD, most)
    if emptied:
        await sql.execute("DELETE FROM retry.counts WHERE ctid = ANY($1::tid[])", emptied)
    return int(folded)


def _whole(start: datetime, end: datetime, span: timedelta) -> tuple[datetime, datetime]:
    """The run of whole spans inside a period. If there is none, an empty run at its end."""
    first, last = start + (_EARLIEST - start) % span, end - (end - _EARLIEST) % span
    return (first, last) if first < last else (end, end)
