"""Erasure: the one exception to "nothing is overwritten". Each call returns the notes erased."""

from dataclasses import dataclass

from trueloom.recall.domain import lifecycle
from trueloom.recall.domain.notes import Notebook, NoteRecord
from trueloom.recall.domain.search import guards, wordbag
from trueloom.recall.operations.excerpting import Excerpts
from trueloom.recall.operations.indexes import NotebookIndexes
from trueloom.recall.store import erasure, notebooks, notes, passages, records
from trueloom.runtime.postgres.database import Database
from trueloom.runtime.postgres.schema import Connection

_SECONDS = 600.0


@dataclass(slots=True)
class Eraser:
    database: Database
    indexes: NotebookIndexes
    excerpts: Excerpts
    _last_seen: int = 0

    async def erase_note(self, tenant: str, note_id: str) -> int:
        async with self.database.transaction("recall.erase_note", timeout=_SECONDS) as sql:
            notebook = await notes.locate(sql, tenant, note_id, actor_id=None)
            locked = await notebooks.lock(sql, notebook)
            record = await records.by_id(sql, tenant, note_id)
            erased = await erasure.erase_notes(sql, locked, [record.number])
            await erasure.announce(sql, [locked.id])
        return erased

    async def erase_space(self, tenant: str, space_id: str) -> int:
        async with self.database.transaction("recall.erase_space", timeout=_SECONDS) as sql:
            locked = await notebooks.lock(sql, Notebook(tenant, space_id))
            erased = await erasure.erase_notebook(sql, locked)
            await erasure.announce(sql, [locked.id])
        return erased

    async def erase_actor(self, tenant: str, actor_id: str) -> int:
        async with self.database.transaction("recall.erase_actor", timeout=_SECONDS) as sql:
            await notebooks.exclude_actor(sql, tenant, actor_id)
            own = await notebooks.lock(sql, Notebook(tenant, actor_id, personal=True))
            erased, touched = await erasure.erase_notebook(sql, own), [own.id]
            for notebook in await erasure.notebooks_touched_by(sql, tenant, actor_id):
                locked = await notebooks.lock(sql, notebook)
                erased += await _erase_actor_from(sql, locked, actor_id)
                touched.append(locked.id)
            await erasure.announce(sql, touched)
        return erased

    async def clear_memory(self) -> None:
        """Drops what this replica holds of anything that any replica has erased."""
        async with self.database.read("recall.erasures") as sql:
            erased = await erasure.announced_after(sql, self._last_seen)
        if erased:
            self._last_seen = max(erased.values())
            self.indexes.drop(erased)
            self.excerpts.drop(erased)
            wordbag.forget_words()
            guards.read.cache_clear()


async def _erase_actor_from(sql: Connection, locked: notebooks.Locked, actor_id: str) -> int:
    def is_theirs(record: NoteRecord) -> bool:
        return actor_id in (record.heading.author, record.revisions[0].written.actor_id)

    touched = await records.touched_by(sql, locked.id, actor_id)
    others = [record for record in touched if not is_theirs(record)]
    erased = await erasure.erase_notes(sql, locked, [r.number for r in touched if is_theirs(r)])
    await erasure.erase_contributions(sql, locked, actor_id)
    await records.save(sql, locked, [lifecycle.without_actor(r, actor_id) for r in others])
    await passages.drop_spent(sql, locked.id, [record.number for record in others])
    rewritten = [r.id for r in others if any(v.written.actor_id == actor_id for v in r.revisions)]
    await erasure.erase_views_of(sql, locked, rewritten)
    return erased
