"""The rows that `export` writes and `import` reads back.

A note's row has the usual fields, which a person may edit, and the rest under `record`. A space's
row has `record` and no text.
"""

from typing import Any, TypeVar

from google.protobuf.json_format import MessageToDict, ParseDict, ParseError
from google.protobuf.message import Message

from trueloom.cli.rows import Row
from trueloom.recall.v1.context_pb2 import Manifestation
from trueloom.recall.v1.note_pb2 import NewNote, NoteState
from trueloom.recall.v1.space_pb2 import Space
from trueloom.recall.v1.transfer_pb2 import NoteRecord

M = TypeVar("M", bound=Message)

_USUAL = {
    "space": "space_id",
    "id": "source_id",
    "text": "text",
    "speaker": "author",
    "at": "time",
    "thread": "thread",
}


def note_row(record: NoteRecord) -> dict[str, Any]:
    rest = _as_json(record)
    row = {name: rest["note"].pop(field) for name, field in _USUAL.items() if field in rest["note"]}
    del rest["note"]["state"]
    for revision in rest["revisions"]:
        if revision["revision"] == record.note.revision:
            del revision["text"]
    return {**row, "state": _state_name(record), "record": rest}


def space_row(space: Space, view: Manifestation | None) -> dict[str, Any]:
    settings = {"space": _as_json(Space(seed=space.seed, capabilities=space.capabilities))}
    views = {"manifestation": _as_json(view)} if view else {}
    return {"space": space.id, "record": settings | views}


def is_space_row(row: Row) -> bool:
    return isinstance(record := row.fields.get("record"), dict) and "space" in record


def read_space_row(row: Row) -> tuple[Space, Manifestation]:
    record = row.fields["record"]
    space = _parsed(row, record["space"], Space())
    return space, _parsed(row, record.get("manifestation", {}), Manifestation())


def read_note_row(row: Row, space_id: str, usual: NewNote) -> NoteRecord:
    record = _parsed(row, row.fields["record"], NoteRecord())
    note = record.note
    note.space_id = "" if note.owner_id else space_id
    note.source_id, note.author, note.thread = usual.source_id, usual.author, usual.thread
    if usual.HasField("time"):
        note.time.CopyFrom(usual.time)
    for revision in record.revisions:
        if revision.revision == note.revision:
            revision.text, note.state = usual.text, revision.state
    if row.text("state") not in ("", _state_name(record)):
        raise row.bad('"state" is not what its history says; it cannot be changed by an import')
    return record


def _state_name(record: NoteRecord) -> str:
    return NoteState.Name(record.note.state).removeprefix("NOTE_STATE_").lower()


def _as_json(message: Message) -> dict[str, Any]:
    return MessageToDict(message, preserving_proto_field_name=True)


def _parsed(row: Row, value: object, message: M) -> M:
    try:
        if isinstance(value, dict):
            return ParseDict(value, message)
    except ParseError:
        pass
    raise row.bad('"record" is not as `recall export` wrote it')
