"""Memory as four tools. Each result is recall's own acknowledgement or readout.

The space and the actor are fixed when the tools are made, so a model can reach no other.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import grpc

from trueloom.client.connections import is_outage
from trueloom.client.functions import Function
from trueloom.gate.stream.characters import whole_characters
from trueloom.recall.v1 import note_pb2
from trueloom.recall.v1 import note_requests_pb2 as pb
from trueloom.recall.v1.search_pb2 import SearchNotesRequest
from trueloom.runtime.statuses import error_info
from trueloom.type.v1.context_pb2 import TurnContext

if TYPE_CHECKING:
    from trueloom.recall.v1.recall_pb2_grpc import RecallServiceAsyncStub

T = TypeVar("T")

_NOTE_ID = "The ID in the note's citation, [note:ID]. `recall` finds it."


class MemoryToolError(Exception):
    """The call did nothing. The message is for the model."""


def _tool(name: str, description: str, hints: dict[str, bool], **arguments: str) -> dict[str, Any]:
    properties = {key: {"type": "string", "description": text} for key, text in arguments.items()}
    schema = {"type": "object", "properties": properties, "required": [*arguments]}
    return {
        "name": name,
        "description": description,
        "inputSchema": schema | {"additionalProperties": False},
        "annotations": {"readOnlyHint": False, "openWorldHint": False} | hints,
    }


DEFINITIONS = (
    _tool(
        "remember",
        "Save a fact to long-term memory. Nothing is remembered unless this call succeeds.",
        {"destructiveHint": False, "idempotentHint": False},
        text="One fact, in the user's words, that makes sense by itself.",
    ),
    _tool(
        "recall",
        "Search long-term memory. Returns the best notes as recorded, each with its citation.",
        {"readOnlyHint": True, "destructiveHint": False, "idempotentHint": True},
        question="What to look for, as a plain question.",
    ),
    _tool(
        "correct",
        "Update a saved note that is wrong or out of date. The old text stays in its history.",
        {"destructiveHint": True, "idempotentHint": True},
        note_id=_NOTE_ID,
        text="The whole new text of the note.",
    ),
    _tool(
        "forget",
        "Remove a saved note from memory, so that it is never recalled. It stays in the history.",
        {"destructiveHint": True, "idempotentHint": True},
        note_id=_NOTE_ID,
    ),
)


@dataclass(frozen=True, slots=True)
class MemoryTools:
    """With an actor in `context`, what is remembered is theirs alone. Without, it is shared."""

    stub: "RecallServiceAsyncStub"
    space_id: str
    context: TurnContext

    def functions(self) -> list[Function]:
        return [Function(tool, partial(self.call, tool["name"])) for tool in DEFINITIONS]

    async def call(self, name: str, /, **arguments: object) -> str:
        """Raises `MemoryToolError`, or `TimeoutError` if a write may or may not have been made."""
        (wanted,) = (
            tool["inputSchema"]["required"] for tool in DEFINITIONS if tool["name"] == name
        )
        if arguments.keys() != set(wanted) or not all(type(v) is str for v in arguments.values()):
            raise MemoryToolError(f"{name} takes only {' and '.join(wanted)}, as text")
        run: Callable[..., Awaitable[str]] = getattr(self, f"_{name}")
        return await run(*(whole_characters(str(arguments[key])) for key in wanted))

    async def _remember(self, text: str) -> str:
        request = pb.CreateNoteRequest(
            context=self.context,
            space_id=self.space_id,
            personal=bool(self.context.actor_id),
            note=note_pb2.NewNote(text=text),
            commit=True,
        )
        return (await _sent(self.stub.CreateNote(request))).receipt.acknowledgement

    async def _recall(self, question: str) -> str:
        request = SearchNotesRequest(context=self.context, space_id=self.space_id, query=question)
        return (await _sent(self.stub.SearchNotes(request), writes=False)).readout

    async def _correct(self, note_id: str, text: str) -> str:
        note = await self._own_note(note_id)
        # Committing a new text must not stand in for a confirmation that a person has yet to give.
        if note.state != note_pb2.NOTE_STATE_COMMITTED or note.HasField("delegation"):
            raise MemoryToolError("only a recorded note that grants no permission can be corrected")
        request = pb.ReviseNoteRequest(
            context=self.context, note_id=note.id, text=text, commit=True
        )
        return (await _sent(self.stub.ReviseNote(request))).receipt.acknowledgement

    async def _forget(self, note_id: str) -> str:
        note = await self._own_note(note_id)
        request = pb.RetractNoteRequest(context=self.context, note_id=note.id)
        return (await _sent(self.stub.RetractNote(request))).receipt.acknowledgement

    async def _own_note(self, citation: str) -> note_pb2.Note:
        """The service finds a note by its id in any of the tenant's spaces."""
        note_id = citation.strip("[] ").removeprefix("note:")
        request = pb.GetNoteRequest(context=self.context, note_id=note_id)
        note = (await _sent(self.stub.GetNote(request), writes=False)).note
        if note.owner_id:
            return note
        if note.space_id != self.space_id:
            raise MemoryToolError("note_id: no such note")
        if self.context.actor_id and note.author != self.context.actor_id:
            raise MemoryToolError("that shared note is not this user's, so it was left as it is")
        return note


async def _sent(call: Awaitable[T], *, writes: bool = True) -> T:
    try:
        return await call
    except grpc.aio.AioRpcError as error:
        reason = error_info(error).reason
        if writes and (reason == "OUTCOME_UNKNOWN" or (is_outage(error) and not reason)):
            raise TimeoutError(
                "memory did not answer, so the change may not have been made"
            ) from None
        if is_outage(error) and not reason:
            raise MemoryToolError("memory did not answer") from None
        raise MemoryToolError(error.details()) from None
