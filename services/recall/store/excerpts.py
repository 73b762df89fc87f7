"""Reads parts of a large notebook, and the counts that stand for the rest."""

import itertools
from collections.abc import Collection, Iterable

from trueloom.recall.domain.search.hits import Filters
from trueloom.recall.domain.search.index import IndexEntry, Passage
from trueloom.recall.store.candidates import PASSING, passing
from trueloom.recall.store.notebooks import Cursor
from trueloom.runtime.postgres.schema import Connection

_MOST_RELATIVES = 200


async def counts(
    sql: Connection, notebook_id: int, keys: Collection[str], roots: Collection[str] = ()
) -> dict[str, int]:
    """How many passages have each of `keys`, and each key that starts with one of `roots`."""
    rows = await sql.fetch(
        """
        SELECT key, passages FROM recall.key_counts WHERE key = ANY($1)
        UNION ALL
        SELECT found.* FROM unnest($2::text[]) AS root, LATERAL (
            SELECT key, passages FROM recall.key_counts
            WHERE key BETWEEN root AND root || chr(1114111) ORDER BY passages DESC LIMIT $3
        ) found
        """,
        *([f"{notebook_id}:{key}" for key in some] for some in (keys, roots)),
        _MOST_RELATIVES,
    )
    return {key.partition(":")[2]: passages for key, passages in rows}


async def count_notes(sql: Connection, notebook_id: int, filters: Filters) -> int:
    total: int = await sql.fetchval(
        f"SELECT count(*) FROM recall.indexed_passages WHERE {PASSING} AND position = 0",
        *(notebook_id, *passing(filters)),
    )
    return total


async def count_changed(sql: Connection, notebook_id: int, filters: Filters, after: Cursor) -> int:
    """Of the notes that `count_notes` counts, those that have changed since."""
    total: int = await sql.fetchval(
        f"""
        SELECT count(*) FROM recall.notes n
        WHERE n.shelf_id = $1 AND (n.changed, n.number) > ($5, $6) AND EXISTS (
            SELECT FROM recall.indexed_passages WHERE {PASSING} AND number = n.number OFFSET 0
        )
        """,
        *(notebook_id, *passing(filters), *after),
    )
    return total


async def evenly_spread(sql: Connection, notebook_id: int, count: int) -> list[tuple[int, int]]:
    """That many notes, from the first to the last."""
    rows = await sql.fetch(
        """
        SELECT number, position FROM generate_series(0, $2 - 1) AS step, LATERAL (
            SELECT number, position FROM recall.indexed_passages
            WHERE shelf_id = $1 AND position = 0 AND number > step * (
                SELECT max(number) FROM recall.indexed_passages WHERE shelf_id = $1
            ) / $2
            ORDER BY number LIMIT 1
        ) next
        """,
        *(notebook_id, count),
    )
    return [(row["number"], row["position"]) for row in rows]


async def neighbours(
    sql: Connection, notebook_id: int, places: Collection[tuple[int, int]]
) -> list[tuple[int, int]]:
    """The two passages on either side of each in its thread."""
    side = """(
        SELECT number, position FROM recall.indexed_passages
        WHERE shelf_id = $1 AND thread = p.thread AND thread <> ''
          AND (number, position) {0} (p.number, p.position)
        ORDER BY number {1}, position {1} LIMIT 2
    )"""
    rows = await sql.fetch(
        f"""
        SELECT near.* FROM unnest($2::bigint[], $3::int[]) AS p0 (number, position), LATERAL (
            SELECT thread, p0.* FROM recall.notes WHERE (shelf_id, number) = ($1, p0.number)
            OFFSET 0
        ) p, LATERAL ({side.format("<", "DESC")} UNION ALL {side.format(">", "ASC")}) near
        """,
        *(notebook_id, *_columns(places)),
    )
    return [(row["number"], row["position"]) for row in rows]


async def entries(
    sql: Connection, notebook_id: int, places: Iterable[tuple[int, int]]
) -> list[IndexEntry]:
    """The committed notes at these numbers and positions, each with only those passages."""
    rows = await sql.fetch(
        """
        SELECT found.* FROM unnest($2::bigint[], $3::int[]) AS wanted (number, position), LATERAL (
            SELECT * FROM recall.notes WHERE (shelf_id, number) = ($1, wanted.number) OFFSET 0
        ) n, LATERAL (
            SELECT n.number, n.author, n.time, n.thread, p.text, p.embedding FROM recall.passages p
            WHERE (p.shelf_id, p.number, p.revision) = ($1, n.number, n.revision)
              AND p.position = wanted.position AND n.state = 'committed' OFFSET 0
        ) found
        ORDER BY wanted.number, wanted.position
        """,
        *(notebook_id, *_columns(set(places))),
    )
    return [
        IndexEntry(
            number,
            author,
            time,
            thread,
            [Passage(row["text"], row["embedding"].to_numpy()) for row in parts],
        )
        for (number, author, time, thread), parts in itertools.groupby(rows, lambda row: row[:4])
    ]


def _columns(places: Collection[tuple[int, int]]) -> tuple[list[int], list[int]]:
    return [number for number, _ in places], [position for _, position in places]
