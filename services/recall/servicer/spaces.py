"""The RPCs about a space as a whole."""

from collections.abc import Sequence

from trueloom.recall import wire
from trueloom.recall.domain import acknowledgements, readout
from trueloom.recall.domain.notes import Notebook, Reach, State
from trueloom.recall.domain.spaces import Capability, Space
from trueloom.recall.operations import erasing
from trueloom.recall.servicer.dependencies import Dependencies
from trueloom.recall.store import notes, spaces
from trueloom.recall.v1 import space_pb2 as pb
from trueloom.runtime.calls import Call
from trueloom.runtime.context import TurnContext
from trueloom.runtime.errors import InvalidField, NotFound
from trueloom.runtime.fields import checked_id, checked_text

_MOST_CAPABILITIES = 100
_DESCRIPTION_BYTES = 2048


class SpaceRpcs(Dependencies):
    async def GetSpace(self, request: pb.GetSpaceRequest, call: Call) -> pb.GetSpaceResponse:
        async with self.database.read("recall.space") as sql:
            space = await spaces.get(sql, call.tenant, checked_id("space_id", request.space_id))
        if space is None:
            raise NotFound("no such space", field="space_id")
        return pb.GetSpaceResponse(space=wire.write_space(space))

    async def ListSpaces(self, request: pb.ListSpacesRequest, call: Call) -> pb.ListSpacesResponse:
        page = wire.read_page(request)
        async with self.database.read("recall.list_spaces") as sql:
            rows = await spaces.page(sql, call.tenant, page.after or "", page.limit)
        shown, token = page.cut(rows, lambda space: space.id)
        return pb.ListSpacesResponse(spaces=map(wire.write_space, shown), next_page_token=token)

    async def UpdateSpace(
        self, request: pb.UpdateSpaceRequest, call: Call
    ) -> pb.UpdateSpaceResponse:
        notebook = Notebook(call.tenant, checked_id("space_id", request.space_id))
        seed = capabilities = None
        if request.HasField("seed"):
            seed = self.text("seed", request.seed, required=False)
        if request.HasField("capabilities"):
            capabilities = _read_capabilities(request.capabilities.items)
        async with self.writer.writing(notebook, TurnContext()) as write:
            await spaces.update(write.sql, write.locked, seed, capabilities)
            space = await spaces.get(write.sql, call.tenant, notebook.name)
        return pb.UpdateSpaceResponse(space=wire.write_space(space) if space else None)

    async def EraseSpace(self, request: pb.EraseSpaceRequest, call: Call) -> pb.EraseSpaceResponse:
        space_id = checked_id("space_id", request.space_id)
        erased = await erasing.erase_space(self.database, call.tenant, space_id)
        words = acknowledgements.for_erasure(erased)
        return pb.EraseSpaceResponse(erased_notes=erased, acknowledgement=words)

    async def ComposeOrientation(
        self, request: pb.ComposeOrientationRequest, call: Call
    ) -> pb.ComposeOrientationResponse:
        actor_id = wire.read_turn(request).actor_id
        space_id = checked_id("space_id", request.space_id)
        async with self.database.snapshot("recall.orientation") as sql:
            space = await spaces.get(sql, call.tenant, space_id) or Space(space_id)
            personal = await notes.count(sql, Reach(call.tenant, "", actor_id), State.COMMITTED)
            held = await notes.count(sql, Reach(call.tenant, space_id, actor_id), State.HELD)
        return pb.ComposeOrientationResponse(
            readout=readout.of_orientation(space, personal, held), space=wire.write_space(space)
        )


def _read_capabilities(messages: Sequence[pb.Capability]) -> list[Capability]:
    wire.check_count("capabilities.items", messages, _MOST_CAPABILITIES)
    by_name: dict[str, Capability] = {}
    for n, message in enumerate(messages):
        field = f"capabilities.items[{n}]"
        if checked_id(f"{field}.name", message.name) in by_name:
            raise InvalidField(f"{field}.name", "is in the list twice")
        checked_text(
            f"{field}.description", message.description, _DESCRIPTION_BYTES, required=False
        )
        by_name[message.name] = Capability(message.name, message.description)
    return list(by_name.values())
