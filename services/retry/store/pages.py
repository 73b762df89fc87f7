"""Pages through rows, newest first, reading no more of them than one response can carry."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import accumulate

from asyncpg import Record

from trueloom.runtime.paging import Page
from trueloom.runtime.postgres.schema import Connection

# With every row's ids on top, a page stays under the 4 MiB that gRPC clients accept by default.
_PAGE_BYTES = 2_200_000


async def fetch_page(
    sql: Connection,
    select: str,
    arguments: Sequence[object],
    page: Page,
    *,
    tie_breakers: Sequence[str],
    row_bytes: str,
) -> tuple[Sequence[Record], str]:
    """Run it in a snapshot. `select` ends in its WHERE, and `row_bytes` is SQL over its columns."""
    key = ["create_time", *tie_breakers]
    if page.after:
        places = ", ".join(f"${len(arguments) + n}" for n, _ in enumerate(key, 1))
        select += f" AND ({', '.join(key)}) < ({places})"
        arguments = [*arguments, datetime.fromisoformat(page.after[0]), *page.after[1:]]
    select += f" ORDER BY {' DESC, '.join(key)} DESC LIMIT ${len(arguments) + 1}"

    # Planned for its arguments each time, since the filters decide which index will do.
    await sql.execute("SET LOCAL plan_cache_mode = force_custom_plan")
    sizes = await sql.fetch(f"SELECT {row_bytes} FROM ({select}) AS page", *arguments, page.size)
    fitting = sum(total <= _PAGE_BYTES for total in accumulate(size for (size,) in sizes))
    page = replace(page, size=max(fitting, 1))
    rows = await sql.fetch(select, *arguments, page.limit)
    return page.cut(rows, lambda row: [str(row["create_time"]), *(row[c] for c in tie_breakers)])
