"""The RPCs about a space as a whole."""

from collections.abc import Sequence

from trueloom.recall import wire
from trueloom.recall.domain import acknowledgements, readout
from trueloom.recall.domain.notes import Notebook, Reach
from trueloom.recall.domain.spaces import Capability
from trueloom.recall.operations.spaces import update_space
from trueloom.recall.servicer.dependencies import Dependencies
from trueloom.recall.v1 import space_pb2 as pb
from trueloom.runtime.calls import Call
from trueloom.runtime.errors import InvalidField, NotFound
from trueloom.runtime.fields import checked_id, checked_text

_MOST_CAPABILITIES = 100
_DESCRIPTION_BYTES = 2048


class SpaceRpcs(Dependencies):
    async def GetSpace(self, request: pb.GetSpaceRequest, call: Call) -> pb.GetSpaceResponse:
        space = await self.reader.space(call.tenant, checked_id("space_id", request.space_id))
        if space is None:
            raise NotFound("no such space", field="space_id")
        return pb.GetSpaceResponse(space=wire.write_space(space))

    async def ListSpaces(self, request: pb.ListSpacesRequest, call: Call) -> pb.ListSpacesResponse:
        page = wire.read_page(request)
        rows = await self.reader.page_of_spaces(call.tenant, page.after or "", page.limit)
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
        space = await update_space(self.writer, notebook, seed, capabilities)
        return pb.UpdateSpaceResponse(space=wire.write_space(space) if space else None)

    async def EraseSpace(self, request: pb.EraseSpaceRequest, call: Call) -> pb.EraseSpaceResponse:
        space_id = checked_id("space_id", request.space_id)
        erased = await self.eraser.erase_space(call.tenant, space_id)
        words = acknowledgements.for_erasure(erased)
        return pb.EraseSpaceResponse(erased_notes=erased, acknowledgement=words)

    async def ComposeOrientation(
        self, request: pb.ComposeOrientationRequest, call: Call
    ) -> pb.ComposeOrientationResponse:
        actor_id = wire.read_turn(request).actor_id
        space_id = checked_id("space_id", request.space_id)
        reach = Reach(call.tenant, space_id, actor_id)
        space, personal, held = await self.reader.orientation(reach)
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
