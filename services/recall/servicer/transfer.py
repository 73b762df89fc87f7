"""The RPCs that take whole notes out and put them back."""

import itertools
import re
from dataclasses import replace
from datetime import datetime
from typing import Any

from trueloom.recall import wire
from trueloom.recall.domain import lifecycle
from trueloom.recall.domain.notes import (
    Heading,
    Notebook,
    NoteRecord,
    Reach,
    Revision,
    Stamp,
    write_key,
)
from trueloom.recall.domain.search.playbook import LONGEST_QUESTION_BYTES, PlaybookEntry
from trueloom.recall.operations.transfer import Exported, export, restore
from trueloom.recall.servicer.dependencies import Dependencies
from trueloom.recall.v1 import note_pb2
from trueloom.recall.v1 import transfer_pb2 as pb
from trueloom.runtime.calls import Call
from trueloom.runtime.errors import InvalidField
from trueloom.runtime.fields import checked_id, checked_text
from trueloom.runtime.wire import write_time

# Within what a gRPC client accepts by default.
_PAGE_BYTES = 3 * 1024 * 1024
_NOTE_ID = re.compile("[0-9a-f]{16}")


class TransferRpcs(Dependencies):
    async def ExportNotes(
        self, request: pb.ExportNotesRequest, call: Call
    ) -> pb.ExportNotesResponse:
        space_id = checked_id("space_id", request.space_id, required=False)
        actor_id = checked_id("actor_id", request.actor_id, required=False)
        page = wire.read_page(request, space_id, actor_id)
        reach = Reach(call.tenant, space_id, actor_id)
        exported = await export(self.database, reach, page.after or (0, 0), page.limit)
        places, messages = list(exported), [_write_record(item) for item in exported.values()]
        sizes = itertools.accumulate(message.ByteSize() for message in messages[: page.size])
        fitting = max(1, sum(size <= _PAGE_BYTES for size in sizes))
        _, token = replace(page, size=fitting).cut(places, lambda place: place)
        return pb.ExportNotesResponse(records=messages[:fitting], next_page_token=token)

    async def ImportNotes(
        self, request: pb.ImportNotesRequest, call: Call
    ) -> pb.ImportNotesResponse:
        wire.check_count("records", request.records, wire.LARGEST_BATCH)
        exported = [
            self._read_exported(call.tenant, message, f"records[{n}]")
            for n, message in enumerate(request.records)
        ]
        notebooks = {item.record.notebook for item in exported}
        if len(notebooks) != 1:
            raise InvalidField("records", "must hold notes of exactly one space or one owner")
        receipts = await restore(self.writer, notebooks.pop(), exported)
        response = pb.ImportNotesResponse()
        await wire.write_receipts(receipts, response.receipts.append)
        return response

    def _read_exported(self, tenant: str, message: pb.NoteRecord, field: str) -> Exported:
        note = message.note
        if not _NOTE_ID.fullmatch(note.id) or not 0 <= note.number < 2**53:
            raise InvalidField(f"{field}.note", "must have the id and number that it was given")
        if bool(note.space_id) == bool(note.owner_id):
            raise InvalidField(f"{field}.note", "must have either a space or an owner")
        revisions = tuple(self._read_revision(r, f"{field}.revisions") for r in message.revisions)
        if not lifecycle.is_possible(revisions):
            raise InvalidField(f"{field}.revisions", "is not a history that a note can have")
        space_id, owner_id, source_id, author, thread = _ids(
            note, f"{field}.note", "space_id", "owner_id", "source_id", "author", "thread"
        )
        heading = Heading(source_id, author, _time(note, f"{field}.note", "time"), thread)
        if note.HasField("delegation"):
            grant = wire.read_delegation(note.delegation, f"{field}.note.delegation")
            heading = replace(heading, delegation=grant)
        notebook = Notebook(tenant, space_id or owner_id, personal=bool(owner_id))
        key = (not source_id and message.write_key[:16]) or write_key(source_id, note.id)
        entries = [self._read_entry(entry, f"{field}.playbook") for entry in message.playbook]
        return Exported(
            NoteRecord(note.id, notebook, note.number, key, heading, revisions), entries
        )

    def _read_revision(self, message: note_pb2.NoteRevision, field: str) -> Revision:
        state = wire.STATES.read(message.state, f"{field}.state")
        if state is None:
            raise InvalidField(f"{field}.state", "is required")
        actor_id, conversation_id, turn_id, state_actor_id = _ids(
            message, field, "actor_id", "conversation_id", "turn_id", "state_actor_id"
        )
        return Revision(
            message.revision,
            state,
            self.text(f"{field}.text", message.text),
            Stamp(actor_id, conversation_id, turn_id, _time(message, field, "create_time")),
            _time(message, field, "state_time"),
            state_actor_id,
            self.text(f"{field}.reason", message.reason, required=False),
            self.text(f"{field}.state_reason", message.state_reason, required=False),
        )

    def _read_entry(self, message: pb.PlaybookEntry, field: str) -> PlaybookEntry:
        scope, actor_id = _ids(message, field, "scope", "actor_id")
        question = checked_text(f"{field}.question", message.question, LONGEST_QUESTION_BYTES)
        score = wire.read_number(f"{field}.score", message.score, 1)
        return PlaybookEntry(question, score, scope, actor_id, _time(message, field, "update_time"))


def _ids(message: Any, field: str, *names: str) -> list[str]:
    return [checked_id(f"{field}.{name}", getattr(message, name), required=False) for name in names]


def _time(message: Any, field: str, name: str) -> datetime:
    if (time := wire.read_stored_time(message, field, name)) is None:
        raise InvalidField(f"{field}.{name}", "is required")
    return time


def _write_record(exported: Exported) -> pb.NoteRecord:
    record = exported.record
    playbook = (
        pb.PlaybookEntry(
            question=entry.question,
            score=entry.score,
            scope=entry.scope,
            actor_id=entry.actor_id,
            update_time=write_time(entry.update_time),
        )
        for entry in exported.entries
    )
    return pb.NoteRecord(
        note=wire.write_note(record.note),
        revisions=map(wire.write_revision, record.revisions),
        playbook=playbook,
        write_key=b"" if record.heading.source_id else record.write_key,
    )
