"""The RPCs that compose a prompt's memory block, and store the view that it may show."""

from collections.abc import Sequence

from trueloom.recall import wire
from trueloom.recall.domain import acknowledgements, context
from trueloom.recall.domain.notes import Notebook, Reach
from trueloom.recall.domain.search.hits import Distances, SearchQuery
from trueloom.recall.domain.spaces import Group
from trueloom.recall.operations.composing import compose_context
from trueloom.recall.operations.spaces import store_view
from trueloom.recall.servicer.dependencies import Dependencies
from trueloom.recall.v1 import context_pb2 as pb
from trueloom.runtime.calls import Call
from trueloom.runtime.errors import InvalidField
from trueloom.runtime.fields import checked_id, checked_text, without_nul

_MOST_GROUPS = 100
_RATIONALE_BYTES = 2048


class ContextRpcs(Dependencies):
    async def ComposeContext(
        self, request: pb.ComposeContextRequest, call: Call
    ) -> pb.ComposeContextResponse:
        turn, space_id = wire.read_turn(request), checked_id("space_id", request.space_id)
        reach, found = Reach(call.tenant, space_id, turn.actor_id), None
        text, most = without_nul(request.user_message), context.RELEVANT_NOTES
        if request.recall_turn:
            text, most = (
                self.text("query", request.query, required=False) or text,
                context.WHOLE_NOTES,
            )
        if text.strip():
            distances = Distances(self.settings.boost_distance, self.settings.inject_distance)
            is_message = not request.recall_turn
            query = SearchQuery(text, most, distances, private=turn.private, is_message=is_message)
            found = await self.searcher.search(reach, query)
        composed = await compose_context(
            self.database, reach, found, recall_turn=request.recall_turn
        )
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
        view, stored = await store_view(self.writer, notebook, turn, groups, request_id)
        return pb.CreateManifestationResponse(
            manifestation=wire.write_manifestation(view),
            acknowledgement=acknowledgements.for_manifestation(view, stored=stored),
        )

    async def GetManifestation(
        self, request: pb.GetManifestationRequest, call: Call
    ) -> pb.GetManifestationResponse:
        space_id = checked_id("space_id", request.space_id)
        view = await self.reader.manifestation(call.tenant, space_id, request.version)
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
