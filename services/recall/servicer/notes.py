"""The RPCs that write notes."""

from collections.abc import Callable
from functools import partial
from typing import Any

from trueloom.recall import wire
from trueloom.recall.domain import acknowledgements, lifecycle
from trueloom.recall.domain.notes import NoteRecord, Receipt, Stamp, WriteOutcome, write_key
from trueloom.recall.operations.writing import NoteDraft, refuse_private
from trueloom.recall.servicer.dependencies import Dependencies
from trueloom.recall.v1 import note_pb2
from trueloom.recall.v1 import note_requests_pb2 as pb
from trueloom.runtime.calls import Call
from trueloom.runtime.errors import AlreadyExists, Erased, InvalidField
from trueloom.runtime.fields import checked_id


class NoteRpcs(Dependencies):
    async def CreateNote(self, request: pb.CreateNoteRequest, call: Call) -> pb.CreateNoteResponse:
        draft = self._read_draft(request.note, "note")
        field = "note.source_id" if draft.source_id else "note.request_id"
        receipt = await self._create_one(request, call, draft, field, at_once=request.commit)
        return pb.CreateNoteResponse(receipt=receipt)

    async def BatchCreateNotes(
        self, request: pb.BatchCreateNotesRequest, call: Call
    ) -> pb.BatchCreateNotesResponse:
        turn = wire.read_turn(request)
        notebook = wire.read_notebook(call.tenant, turn, request.space_id, request.personal)
        wire.check_count("notes", request.notes, wire.LARGEST_BATCH)
        drafts = [self._read_draft(note, f"notes[{n}]") for n, note in enumerate(request.notes)]
        receipts = await self.writer.create(
            notebook, turn, drafts, at_once=request.commit, revising=request.revise
        )
        response = pb.BatchCreateNotesResponse(
            acknowledgement=acknowledgements.for_batch([receipt.outcome for receipt in receipts])
        )
        await wire.write_receipts(receipts, response.receipts.append)
        return response

    async def GrantDelegation(
        self, request: pb.GrantDelegationRequest, call: Call
    ) -> pb.GrantDelegationResponse:
        delegation = wire.read_delegation(request.delegation, "delegation")
        key = write_key(request_id=checked_id("request_id", request.request_id, required=False))
        draft = NoteDraft(self.text("text", request.text), key, delegation=delegation)
        space = await self.reader.space(call.tenant, checked_id("space_id", request.space_id))
        if not space or delegation.capability not in (c.name for c in space.capabilities):
            raise InvalidField("delegation.capability", "is not one of the space's capabilities")
        receipt = await self._create_one(request, call, draft, "request_id", at_once=False)
        return pb.GrantDelegationResponse(receipt=receipt)

    async def CommitNote(self, request: pb.CommitNoteRequest, call: Call) -> pb.CommitNoteResponse:
        step = partial(lifecycle.commit, revision=request.revision)
        return pb.CommitNoteResponse(receipt=await self._change(request, call, step))

    async def DiscardNote(
        self, request: pb.DiscardNoteRequest, call: Call
    ) -> pb.DiscardNoteResponse:
        step = partial(lifecycle.discard, revision=request.revision)
        return pb.DiscardNoteResponse(receipt=await self._change(request, call, step))

    async def ReviseNote(self, request: pb.ReviseNoteRequest, call: Call) -> pb.ReviseNoteResponse:
        text = self.text("text", request.text)
        reason = self.text("reason", request.reason, required=False)
        request_id = checked_id("request_id", request.request_id, required=False)

        def step(record: NoteRecord, stamp: Stamp) -> Receipt:
            return lifecycle.revise(
                record, text, stamp, at_once=request.commit, reason=reason, request_id=request_id
            )

        return pb.ReviseNoteResponse(receipt=await self._change(request, call, step, text))

    async def RetractNote(
        self, request: pb.RetractNoteRequest, call: Call
    ) -> pb.RetractNoteResponse:
        if reason := self.text("reason", request.reason, required=False):
            refuse_private(wire.read_turn(request))
        step = partial(lifecycle.retract, reason=reason)
        return pb.RetractNoteResponse(receipt=await self._change(request, call, step))

    async def EraseNote(self, request: pb.EraseNoteRequest, call: Call) -> pb.EraseNoteResponse:
        note_id = checked_id("note_id", request.note_id)
        erased = await self.eraser.erase_note(call.tenant, note_id)
        words = acknowledgements.for_erasure(erased)
        return pb.EraseNoteResponse(erased_notes=erased, acknowledgement=words)

    async def EraseActor(self, request: pb.EraseActorRequest, call: Call) -> pb.EraseActorResponse:
        actor_id = checked_id("actor_id", request.actor_id)
        erased = await self.eraser.erase_actor(call.tenant, actor_id)
        words = acknowledgements.for_erasure(erased)
        return pb.EraseActorResponse(erased_notes=erased, acknowledgement=words)

    def _read_draft(self, note: note_pb2.NewNote, field: str) -> NoteDraft:
        source_id, request_id, author, thread = (
            checked_id(f"{field}.{name}", getattr(note, name), required=False)
            for name in ("source_id", "request_id", "author", "thread")
        )
        text, key = self.text(f"{field}.text", note.text), write_key(source_id, request_id)
        time = wire.read_stored_time(note, field, "time")
        return NoteDraft(text, key, source_id, author, time, thread, field=field)

    async def _create_one(
        self, request: Any, call: Call, draft: NoteDraft, key_field: str, *, at_once: bool
    ) -> note_pb2.Receipt:
        turn = wire.read_turn(request)
        notebook = wire.read_notebook(call.tenant, turn, request.space_id, request.personal)
        (receipt,) = await self.writer.create(notebook, turn, [draft], at_once=at_once)
        if receipt.outcome is WriteOutcome.ERASED:
            raise Erased("belongs to a note that was erased", field=key_field)
        if receipt.outcome is WriteOutcome.CONFLICT:
            raise AlreadyExists("belongs to a note with another text", field=key_field)
        if receipt.record.heading.delegation != draft.delegation:
            raise AlreadyExists("belongs to a note with another grant", field=key_field)
        return wire.write_receipt(receipt)

    async def _change(
        self, request: Any, call: Call, step: Callable[[NoteRecord, Stamp], Receipt], text: str = ""
    ) -> note_pb2.Receipt:
        turn, note_id = wire.read_turn(request), checked_id("note_id", request.note_id)
        return wire.write_receipt(await self.writer.change(call.tenant, turn, note_id, step, text))
