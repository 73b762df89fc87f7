"""Writes what belongs to a space as a whole: its seed, capabilities and organised view."""

from collections.abc import Sequence

from trueloom.recall.domain.notes import Notebook
from trueloom.recall.domain.spaces import Capability, Group, Manifestation, Space
from trueloom.recall.operations.writing import Writer, refuse_private
from trueloom.recall.store import spaces
from trueloom.runtime.context import TurnContext
from trueloom.runtime.errors import InvalidField


async def update_space(
    writer: Writer, notebook: Notebook, seed: str | None, capabilities: Sequence[Capability] | None
) -> Space | None:
    async with writer.writing(notebook, TurnContext()) as write:
        await spaces.update(write.sql, write.locked, seed, capabilities)
        return await spaces.get(write.sql, notebook.tenant, notebook.name)


async def store_view(
    writer: Writer,
    notebook: Notebook,
    turn: TurnContext,
    groups: tuple[Group, ...],
    request_id: str,
) -> tuple[Manifestation, bool]:
    """The view, and whether this call stored it."""
    refuse_private(turn)
    async with writer.writing(notebook, turn) as write:
        sql, space = write.sql, (notebook.tenant, notebook.name)
        if request_id and (same := await spaces.manifestation(sql, *space, request_id=request_id)):
            return same, False
        if (newest := await spaces.manifestation(sql, *space)) and newest.groups == groups:
            return newest, False
        committed = await spaces.committed_ids(sql, *space, {i for g in groups for i in g.note_ids})
        for n, group in enumerate(groups):
            if not committed.issuperset(group.note_ids):
                cause = "must all be committed notes that this space shares"
                raise InvalidField(f"groups[{n}].note_ids", cause)
        view = await spaces.add_manifestation(sql, write.locked, groups, write.stamp, request_id)
        return view, True
