"""Reads notes and spaces for the servicer. What must agree is read in one snapshot."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from trueloom.recall.domain.notes import Note, NoteRecord, Reach, State, write_key
from trueloom.recall.domain.spaces import Manifestation, Space
from trueloom.recall.store import notes, records, spaces
from trueloom.runtime.errors import NotFound
from trueloom.runtime.postgres.database import Database


@dataclass(frozen=True, slots=True)
class Reader:
    database: Database

    async def record(self, tenant: str, actor_id: str, note_id: str) -> NoteRecord:
        async with self.database.read("recall.note") as sql:
            await notes.locate(sql, tenant, note_id, actor_id)
            record = await records.by_id(sql, tenant, note_id)
        if not record.revisions:
            raise NotFound("no such note", field="note_id")
        return record

    async def id_of_source(self, reach: Reach, source_id: str) -> str:
        async with self.database.read("recall.find_source") as sql:
            return await notes.id_of_source(sql, reach, write_key(source_id))

    async def newest(
        self, reach: Reach, state: State, limit: int, after: tuple[datetime, int, bool] | None
    ) -> tuple[Sequence[Note], int]:
        """A page of notes, and how many there are in all."""
        async with self.database.snapshot("recall.list_notes") as sql:
            page = await notes.newest(sql, reach, state, limit, after)
            return page, await notes.count(sql, reach, state)

    async def space(self, tenant: str, space_id: str) -> Space | None:
        async with self.database.read("recall.space") as sql:
            return await spaces.get(sql, tenant, space_id)

    async def page_of_spaces(self, tenant: str, after: str, limit: int) -> list[Space]:
        async with self.database.read("recall.list_spaces") as sql:
            return await spaces.page(sql, tenant, after, limit)

    async def orientation(self, reach: Reach) -> tuple[Space, int, int]:
        """The space, the number of the actor's personal notes, and the number of held ones."""
        async with self.database.snapshot("recall.orientation") as sql:
            space = await spaces.get(sql, reach.tenant, reach.space_id) or Space(reach.space_id)
            personal = await notes.count(sql, reach.personal, State.COMMITTED)
            return space, personal, await notes.count(sql, reach, State.HELD)

    async def manifestation(self, tenant: str, space_id: str, version: int) -> Manifestation:
        async with self.database.snapshot("recall.manifestation") as sql:
            view = await spaces.manifestation(sql, tenant, space_id, version=version)
        if view is None:
            raise NotFound("the space has no such manifestation")
        return view
