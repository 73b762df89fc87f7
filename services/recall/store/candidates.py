"""Finds a large notebook's best passages by meaning (HNSW) and by words (GIN)."""

from collections.abc import Iterable

from pgvector import HalfVector

from trueloom.recall.domain.large.plan import READ_FOR_WORDS, Clue, Plan
from trueloom.recall.domain.search.hits import Filters
from trueloom.recall.store.indexing import lexeme
from trueloom.runtime.postgres.schema import Connection

# How many are read for their meaning.
_NEAREST = 300
# Words that go together are found together more often than the plan expects.
_MOST_READ = 3 * READ_FOR_WORDS
_MOST_COPIES = 5

# $1 is the notebook, and $2 to $4 are `passing(filters)`.
PASSING = """
    shelf_id = $1 AND ($2::text IS NULL OR author = $2)
    AND ($3::timestamptz IS NULL OR time >= $3) AND ($4::timestamptz IS NULL OR time < $4)
"""
# The scan goes on until enough rows are of this notebook and pass the filters. Each statement is
# planned for its own arguments, so that a branch or a filter that is not in use costs nothing.
_SETTINGS = f"""
    SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = {_NEAREST};
    SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off;
    SET LOCAL enable_seqscan = off; SET LOCAL max_parallel_workers_per_gather = 0
"""
_COLUMNS = "number, position, length, keys, coalesce(direction <#> $5::halfvec, 0) AS distance"
_BEST = f"""
    WITH read AS (
        (SELECT {_COLUMNS} FROM recall.indexed_passages WHERE $5 IS NOT NULL AND {PASSING}
         ORDER BY direction <#> $5 LIMIT {_NEAREST})
        UNION ALL
        (SELECT {_COLUMNS} FROM (
            SELECT * FROM recall.indexed_passages WHERE keys @@ $6::text::tsquery OFFSET 0
         ) by_key WHERE {PASSING} LIMIT {_MOST_READ})
        UNION ALL
        -- Narrow filters may pass none of the rows above, and leave few enough to read them all.
        (SELECT {_COLUMNS} FROM recall.indexed_passages
         WHERE num_nonnulls($2, $3, $4) > 0 AND {PASSING} LIMIT {_MOST_READ})
    ), weighed AS (
        SELECT DISTINCT ON (number, position) number, position, distance, {{words}} AS words,
               {{others}} - $7 * distance + $8 * ln(1 + least(length, 40)) AS rest
        FROM read
    ), scored AS (
        SELECT *, rest + $9 * words / greatest(max(words) OVER (), $10) AS score FROM weighed
    )
    SELECT number, position FROM scored
    -- Copies of one text are at one distance, and all but a few of them go last.
    ORDER BY row_number() OVER (PARTITION BY distance ORDER BY score DESC) > {_MOST_COPIES},
             score DESC, number DESC
    LIMIT $11
"""


async def best(
    sql: Connection, notebook_id: int, plan: Plan, filters: Filters, limit: int
) -> list[tuple[int, int]]:
    """The number and position of each, best first. Call it inside a transaction."""
    wanted = " | ".join(
        " & ".join(_any_of(notebook_id, clue) for clue in clues) for clues in plan.wanted
    )
    arguments: list[object] = [
        *(notebook_id, *passing(filters)),
        *(None if plan.direction is None else HalfVector(plan.direction), wanted or None),
        *(plan.per_cosine, plan.per_length, plan.per_best_words, plan.rare_word, limit),
    ]

    def total_of(clues: Iterable[Clue]) -> str:
        parts = ["0::float8"]
        for clue in clues:
            arguments.extend((_any_of(notebook_id, clue), clue.weight))
            query, weight = f"${len(arguments) - 1}::text::tsquery", f"${len(arguments)}::float8"
            parts.append(f"(keys @@ {query})::int * {weight}")
        return " + ".join(parts)

    statement = _BEST.format(words=total_of(plan.words), others=total_of(plan.others))
    await sql.execute(_SETTINGS)
    rows = await sql.fetch(statement, *arguments)
    await sql.execute("SET LOCAL plan_cache_mode = auto")
    return [(row["number"], row["position"]) for row in rows]


def passing(filters: Filters) -> tuple[object, ...]:
    return filters.author.casefold() or None, filters.start, filters.end


def _any_of(notebook_id: int, clue: Clue) -> str:
    return f"({' | '.join(lexeme(notebook_id, key) for key in clue.keys)})"
