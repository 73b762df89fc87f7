"""The RPCs that compose a prompt's memory block, and store the view that it may show."""

from collections.abc import Sequence

from trueloom.recall import wire
from trueloom.recall.domain import acknowledgements, context
from trueloom.recall.domain.notes import Notebook, Reach, State
from trueloom.recall.domain.search.hits import Distances, Query
from trueloom.recall.domain.spaces import Group, Manifestation, Space
from trueloom.recall.operations.writing import Write, refuse_private
from trueloom.recall.servicer.dependencies import Dependencies
from trueloom.recall.store import notes, spaces
from trueloom.recall.v1 import context_pb2 as pb
from trueloom.runtime.calls import Call
from trueloom.runtime.errors import InvalidField, NotFound
from trueloom.runtime.fields import checked_id, checked_text

_MOST_GROUPS = 100
_RATIONALE_BYTES = 2048


class ContextRpcs(Dependencies):
    async def ComposeContext(
        self, request: pb.ComposeContextRequest, call: Call
    ) -> pb.ComposeContextResponse:
        turn, space_id = wire.read_turn(request), checked_id("space_id", request.space_id)
        reach, found = Reach(call.tenant, space_id, turn.actor_id), None
        if request.recall_turn and self.text("query", request.query, required=False).strip():
            distances = Distances(self.settings.boost_distance, self.settings.inject_distance)
            query = Query(request.query, context.WHOLE_NOTES, distances, private=turn.private)
            found = await self.searcher.search(reach, query)
        async with self.database.snapshot("recall.context") as sql:
            space = await spaces.get(sql, call.tenant, space_id) or Space(space_id)
            view = await spaces.manifestation(sql, call.tenant, space_id)
            if found:
                shown, total = [hit.note for hit in found.hits], found.recorded
            else:
                most = context.WHOLE_NOTES if request.recall_turn else context.CLIPPED_NOTES
                shown = await notes.newest(sql, reach, State.COMMITTED, most)
                own = Reach(call.tenant, "", turn.actor_id)
                total = space.note_count + await notes.count(sql, own, State.COMMITTED)
        composed = context.compose(space, view, shown, total, recall_turn=request.recall_turn)
        return pb.ComposeContextResponse(
            prompt=composed.prompt,
            sources=map(wire.write_source, composed.sources),
            tier=wire.TIERS.write(composed.tier),
            skipped=[wire.SKIPPED.write(found.skipped)] if found and found.skipped else [],
        )

    async def CreateManifestation(
        self, request: pb.CreateManifestationRequest, call: Call
    ) -> pb.CreateManifestationResponse:
        turn, groups = wire.read_turn(request), _read_groups(request.groups)
        notebook = Notebook(call.tenant, checked_id("space_id", request.space_id))
        request_id = checked_id("request_id", request.request_id, required=False)
        refuse_private(turn)
        async with self.writer.writing(notebook, turn) as write:
            view, stored = await _store_view(write, groups, request_id)
        return pb.CreateManifestationResponse(
            manifestation=wire.write_manifestation(view),
            acknowledgement=acknowledgements.for_manifestation(view, stored=stored),
        )

    async def GetManifestation(
        self, request: pb.GetManifestationRequest, call: Call
    ) -> pb.GetManifestationResponse:
        space_id = checked_id("space_id", request.space_id)
        async with self.database.snapshot("recall.manifestation") as sql:
            view = await spaces.manifestation(sql, call.tenant, space_id, version=request.version)
        if view is None:
            raise NotFound("the space has no such manifestation")
        return pb.GetManifestationResponse(manifestation=wire.write_manifestation(view))


def _read_groups(messages: Sequence[pb.NoteGroup]) -> tuple[Group, ...]:
    if not messages:
        raise InvalidField("groups", "is required")
    wire.check_count("groups", messages, _MOST_GROUPS)
    return tuple(
        Group(
            checked_id(f"groups[{n}].title", group.title),
            checked_text(
                f"groups[{n}].rationale", group.rationale, _RATIONALE_BYTES, required=False
            ),
            tuple(dict.fromkeys(checked_id(f"groups[{n}].note_ids", i) for i in group.note_ids)),
        )
        for n, group in enumerate(messages)
    )


async def _store_view(
    write: Write, groups: tuple[Group, ...], request_id: str
) -> tuple[Manifestation, bool]:
    """The view, and whether this call stored it."""
    sql, space = write.sql, (write.locked.notebook.tenant, write.locked.notebook.name)
    if request_id and (repeat := await spaces.manifestation(sql, *space, request_id=request_id)):
        return repeat, False
    if (newest := await spaces.manifestation(sql, *space)) and newest.groups == groups:
        return newest, False
    committed = await spaces.committed_ids(sql, *space, {i for g in groups for i in g.note_ids})
    for n, group in enumerate(groups):
        if not committed.issuperset(group.note_ids):
            cause = "must all be committed notes that this space shares"
            raise InvalidField(f"groups[{n}].note_ids", cause)
    return await spaces.add_manifestation(sql, write.locked, groups, write.stamp, request_id), True
