"""Gathers what a prompt's memory block shows."""

from functools import partial

from trueloom.recall.domain import context
from trueloom.recall.domain.notes import Reach, State
from trueloom.recall.domain.search.hits import SearchResult
from trueloom.recall.domain.spaces import Space
from trueloom.recall.store import notes, spaces
from trueloom.runtime.offloading import off_loop
from trueloom.runtime.postgres.database import Database


async def compose_context(
    database: Database, reach: Reach, found: SearchResult | None, *, recall_turn: bool
) -> context.Context:
    """`found` is the search for the recall turn's query or for the user's message, if any."""
    async with database.snapshot("recall.context") as sql:
        space = await spaces.get(sql, reach.tenant, reach.space_id) or Space(reach.space_id)
        view = await spaces.manifestation(sql, reach.tenant, reach.space_id)
        if found and recall_turn:
            shown, total = [hit.note for hit in found.hits], found.recorded
        else:
            most = context.WHOLE_NOTES if recall_turn else context.CLIPPED_NOTES
            shown = await notes.newest(sql, reach, State.COMMITTED, most)
            total = space.note_count + await notes.count(sql, reach.personal, State.COMMITTED)
    relevant = [hit for hit in found.hits if hit.related] if found and not recall_turn else []
    compose = partial(context.compose, space, view, shown, total, relevant, recall_turn=recall_turn)
    return await off_loop(sum(len(note.text) for note in shown), compose)
