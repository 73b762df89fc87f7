"""Which notebooks a call may see, and the locks that every write takes.

The tables call a notebook a shelf.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from trueloom.recall.domain.large.keys import EVERY_PASSAGE
from trueloom.recall.domain.notes import Notebook, Reach
from trueloom.runtime.errors import EmbedderChanged, Erased
from trueloom.runtime.postgres.schema import Connection

# The one statement of who sees what. `s` is a notebook, and $1 to $3 are `in_reach(reach)`.
IN_REACH = "s.tenant = $1 AND (NOT s.personal AND s.name = $2 OR s.personal AND s.name = $3)"


# Actors share this many locks, so that a batch with 500 authors cannot fill the lock table.
_ACTOR_LOCKS = 64


def in_reach(reach: Reach) -> tuple[str, str, str]:
    return reach.tenant, reach.space_id, reach.actor_id


class Cursor(NamedTuple):
    """A place in a notebook's changes."""

    clock: int
    number: int


@dataclass(frozen=True, slots=True)
class Version:
    """How far a notebook had come when a request read it."""

    notebook_id: int
    clock: int
    has_playbook: bool
    indexed_to: Cursor
    indexed: int
    unindexed: int
    """With `indexed`, how many passages PostgreSQL's indexes have and lack."""


@dataclass(frozen=True, slots=True)
class Locked:
    """A notebook that this transaction alone may write."""

    notebook: Notebook
    id: int
    clock: int
    last_number: int
    now: datetime


async def versions(sql: Connection, reach: Reach, embedder: str) -> list[Version]:
    rows = await sql.fetch(
        f"""
        SELECT s.id, s.clock, s.indexed_clock, s.indexed_number, s.unindexed_passages,
               e.identity, e.reindexing,
               (SELECT passages FROM recall.key_counts WHERE key = s.id || ':' || $4) AS indexed,
               EXISTS (SELECT FROM recall.playbook WHERE shelf_id = s.id) AS has_playbook
        FROM recall.shelves s, recall.embedder e
        WHERE {IN_REACH}
        ORDER BY s.personal
        """,
        *in_reach(reach),
        EVERY_PASSAGE,
    )
    for row in rows:
        require_embedder(row["identity"], row["reindexing"], embedder)
    return [
        Version(
            *(row["id"], row["clock"], row["has_playbook"]),
            indexed_to=Cursor(row["indexed_clock"], row["indexed_number"]),
            indexed=row["indexed"] or 0,
            unindexed=row["unindexed_passages"],
        )
        for row in rows
    ]


async def lock_for_writing(
    sql: Connection, notebook: Notebook, actor_id: str, embedder: str
) -> Locked:
    """Refuses an erased notebook or actor, and a replica that a reindex has left behind."""
    locked = await lock(sql, notebook)
    # A statement of its own, so that it sees whatever the locks were waiting for.
    (state,) = await sql.fetch(
        """
        SELECT identity, reindexing,
               (SELECT erased FROM recall.shelves WHERE id = $1) AS shelf_erased,
               (SELECT erased FROM recall.shelves
                WHERE tenant = $2 AND personal AND name = $3) AS actor_erased
        FROM recall.embedder
        """,
        *(locked.id, notebook.tenant, actor_id),
    )
    if state["actor_erased"] or (state["shelf_erased"] and notebook.personal):
        raise Erased("the actor was erased and takes no more writes", field="context.actor_id")
    if state["shelf_erased"]:
        raise Erased("the space was erased and takes no more writes", field="space_id")
    require_embedder(state["identity"], state["reindexing"], embedder)
    return locked


async def lock(sql: Connection, notebook: Notebook) -> Locked:
    """Creates the notebook if need be. Writers queue here, so clocks commit in their own order."""
    (row,) = await sql.fetch(
        """
        INSERT INTO recall.shelves AS s (tenant, personal, name) VALUES ($1, $2, $3)
        ON CONFLICT (tenant, personal, name) DO UPDATE SET clock = s.clock + 1
        RETURNING id, clock, clock_timestamp() AS now
        """,
        *(notebook.tenant, notebook.personal, notebook.name),
    )
    last = await sql.fetchval("SELECT max(number) FROM recall.notes WHERE shelf_id = $1", row["id"])
    return Locked(notebook, row["id"], row["clock"], last or 0, row["now"])


async def erased_actors(sql: Connection, tenant: str, actor_ids: Collection[str]) -> set[str]:
    rows = await sql.fetch(
        """
        SELECT name FROM recall.shelves WHERE tenant = $1 AND personal AND name = ANY($2) AND erased
        """,
        *(tenant, list(actor_ids)),
    )
    return {row["name"] for row in rows}


async def delay_erasure(sql: Connection, tenant: str, actor_ids: Collection[str]) -> None:
    """Waits for any erasure of these actors, and holds back a new one until this commits."""
    # In one fixed order and before the notebook's lock, so that no two writes wait for each other.
    await sql.execute(
        """
        SELECT pg_advisory_xact_lock_shared(hashtext($1), slot)
        FROM (SELECT DISTINCT hashtext(id) & $3 AS slot FROM unnest($2::text[]) id ORDER BY 1) slots
        """,
        *(tenant, list(actor_ids), _ACTOR_LOCKS - 1),
    )


async def exclude_actor(sql: Connection, tenant: str, actor_id: str) -> None:
    """Waits for writes that name the actor, and holds back new ones until this commits."""
    # Each erasure locks many notebooks, so a tenant's erasures take turns.
    await sql.execute("SELECT pg_advisory_xact_lock(hashtext($1), -1)", tenant)
    await sql.execute(
        "SELECT pg_advisory_xact_lock(hashtext($1), hashtext($2) & $3)",
        *(tenant, actor_id, _ACTOR_LOCKS - 1),
    )


def require_embedder(stored: str, reindexing: bool, ours: str) -> None:
    if stored != ours:
        raise EmbedderChanged(
            f"the notes were embedded with {stored}, and this server uses {ours}; go back to that "
            "embedder, or run `trueloom recall reindex` with this one"
        )
    if reindexing:
        raise EmbedderChanged("`trueloom recall reindex` has not finished; run it again if it died")
