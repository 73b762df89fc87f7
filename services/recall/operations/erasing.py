"""Erasure: the one exception to "nothing is overwritten". Each call returns the notes erased."""

from trueloom.recall.domain import lifecycle
from trueloom.recall.domain.notes import Notebook, Record
from trueloom.recall.store import erasure, notebooks, notes, passages, records
from trueloom.runtime.postgres.database import Database
from trueloom.runtime.postgres.schema import Connection

_SECONDS = 600.0


async def erase_note(database: Database, tenant: str, note_id: str) -> int:
    async with database.transaction("recall.erase_note", timeout=_SECONDS) as sql:
        locked = await notebooks.lock(sql, await notes.locate(sql, tenant, note_id, actor_id=None))
        record = await records.by_id(sql, tenant, note_id)
        return await erasure.erase_notes(sql, locked, [record.number])


async def erase_space(database: Database, tenant: str, space_id: str) -> int:
    async with database.transaction("recall.erase_space", timeout=_SECONDS) as sql:
        return await erasure.erase_notebook(
            sql, await notebooks.lock(sql, Notebook(tenant, space_id))
        )


async def erase_actor(database: Database, tenant: str, actor_id: str) -> int:
    async with database.transaction("recall.erase_actor", timeout=_SECONDS) as sql:
        await notebooks.exclude_actor(sql, tenant, actor_id)
        own = await notebooks.lock(sql, Notebook(tenant, actor_id, personal=True))
        erased = await erasure.erase_notebook(sql, own)
        for space in await erasure.spaces_touched_by(sql, tenant, actor_id):
            erased += await _erase_from_space(sql, space, actor_id)
        return erased


async def _erase_from_space(sql: Connection, space: Notebook, actor_id: str) -> int:
    def is_theirs(record: Record) -> bool:
        return actor_id in (record.heading.author, record.revisions[0].written.actor_id)

    locked = await notebooks.lock(sql, space)
    touched = await records.touched_by(sql, locked.id, actor_id)
    others = [record for record in touched if not is_theirs(record)]
    erased = await erasure.erase_notes(sql, locked, [r.number for r in touched if is_theirs(r)])
    await erasure.erase_contributions(sql, locked, actor_id)
    await records.save(
        sql, locked, [lifecycle.without_actor(record, actor_id) for record in others]
    )
    await passages.drop_spent(sql, locked.id, [record.number for record in others])
    rewritten = [r.id for r in others if any(v.written.actor_id == actor_id for v in r.revisions)]
    await erasure.erase_views_of(sql, locked, rewritten)
    return erased
