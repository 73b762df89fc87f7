"""The only SQL that destroys a text. Passages go with their revision, by cascade."""

from collections.abc import Sequence

from trueloom.recall.domain.notes import Notebook
from trueloom.recall.store.notebooks import Locked
from trueloom.recall.store.notes import read_notebook
from trueloom.runtime.postgres.schema import Connection


async def erase_notes(sql: Connection, locked: Locked, numbers: Sequence[int] | None) -> int:
    """Erases these notes, or with None all of the notebook's, and returns how many there were."""
    rows = await sql.fetch(
        """
        UPDATE recall.notes
        SET state = 'erased', changed = $3, revision = 0, source_id = '', author = '', thread = '',
            time = 'epoch', capability = NULL, approval_mode = NULL
        WHERE shelf_id = $1 AND ($2::bigint[] IS NULL OR number = ANY($2)) AND state <> 'erased'
        RETURNING id, number
        """,
        *(locked.id, numbers, locked.clock),
    )
    erased = [row["number"] for row in rows]
    for table in ("revisions", "playbook"):
        await sql.execute(
            f"DELETE FROM recall.{table} WHERE shelf_id = $1 AND number = ANY($2)",
            locked.id,
            erased,
        )
    await erase_views_of(sql, locked, [row["id"] for row in rows])
    return len(rows)


async def erase_views_of(sql: Connection, locked: Locked, note_ids: Sequence[str]) -> None:
    """A title or a rationale may restate the notes that it groups."""
    await sql.execute(
        """
        UPDATE recall.manifestations SET groups = NULL
        WHERE shelf_id = $1 AND jsonb_path_query_array(groups, '$[*].note_ids[*]') ?| $2
        """,
        *(locked.id, note_ids),
    )


async def erase_notebook(sql: Connection, locked: Locked) -> int:
    await sql.execute("DELETE FROM recall.manifestations WHERE shelf_id = $1", locked.id)
    await sql.execute(
        "UPDATE recall.shelves SET erased = true, seed = '', capabilities = '[]' WHERE id = $1",
        locked.id,
    )
    return await erase_notes(sql, locked, None)


async def notebooks_touched_by(sql: Connection, tenant: str, actor_id: str) -> list[Notebook]:
    rows = await sql.fetch(
        """
        SELECT tenant, name, personal FROM recall.shelves s
        WHERE tenant = $1 AND (
            EXISTS (SELECT FROM recall.notes WHERE shelf_id = s.id AND author = $2)
            OR EXISTS (SELECT FROM recall.revisions
                       WHERE shelf_id = s.id AND $2 IN (actor_id, state_actor_id))
            OR EXISTS (SELECT FROM recall.playbook WHERE shelf_id = s.id AND actor_id = $2)
            OR EXISTS (SELECT FROM recall.manifestations WHERE shelf_id = s.id AND actor_id = $2)
        )
        ORDER BY id
        """,
        *(tenant, actor_id),
    )
    return [read_notebook(row) for row in rows]


async def erase_contributions(sql: Connection, locked: Locked, actor_id: str) -> None:
    """The actor's revisions of other people's notes, their questions and their views."""
    for statement in (
        "DELETE FROM recall.revisions",
        "DELETE FROM recall.playbook",
        "UPDATE recall.manifestations SET groups = NULL, actor_id = ''",
    ):
        await sql.execute(f"{statement} WHERE shelf_id = $1 AND actor_id = $2", locked.id, actor_id)


async def announce(sql: Connection, notebook_ids: Sequence[int]) -> None:
    """Gives the erasure the next number. Under the lock, the numbers commit in their own order."""
    await sql.execute("SELECT pg_advisory_xact_lock(hashtext('recall.last_erasure'))")
    await sql.execute(
        """
        UPDATE recall.shelves SET last_erasure = 1 + (SELECT max(last_erasure) FROM recall.shelves)
        WHERE id = ANY($1)
        """,
        notebook_ids,
    )


async def announced_after(sql: Connection, number: int) -> dict[int, int]:
    """The notebooks that later erasures touched, each with the number of its last one."""
    rows = await sql.fetch(
        "SELECT id, last_erasure FROM recall.shelves WHERE last_erasure > $1", number
    )
    return {row["id"]: row["last_erasure"] for row in rows}
