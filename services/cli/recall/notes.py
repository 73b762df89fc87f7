"""Reads and checks a whole file of notes, before any of it is sent."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from trueloom.cli.recall import records, times
from trueloom.cli.recall.sheets import Columns
from trueloom.cli.rows import Row
from trueloom.recall.v1.note_pb2 import NewNote
from trueloom.recall.v1.transfer_pb2 import NoteRecord

COLUMNS = Columns(
    "text",
    ("space", "id", "speaker", "at", "thread", "state", "record"),
    {
        **dict.fromkeys(("note", "content", "message"), "text"),
        **dict.fromkeys(("date", "time", "timestamp"), "at"),
        "author": "speaker",
    },
)


@dataclass(frozen=True, slots=True)
class Incoming:
    row: Row
    space_id: str
    note: NewNote
    record: NoteRecord | None
    """Set if the row comes from an export."""

    @property
    def destination(self) -> tuple[str, str, bool]:
        """Rows can share a request only if this is the same."""
        owner_id = self.record.note.owner_id if self.record else ""
        return self.space_id, owner_id, self.record is not None


def read_notes(rows: Sequence[Row], space: str, order: times.DateOrder | None) -> list[Incoming]:
    order = order or times.evident_order(row.text("at") for row in rows)
    incoming = [_read_row(row, space, order) for row in rows]
    first_with_id: dict[object, Incoming] = {}
    repeats: Counter[tuple[str, str]] = Counter()
    for item in incoming:
        if source_id := item.note.source_id:
            first = first_with_id.setdefault((*item.destination[:2], source_id), item)
            if first.note.text != item.note.text:
                cause = f'the id "{source_id}" is also on line {first.row.line}, with another text'
                raise item.row.bad(cause)
        else:
            # The same words can be said twice, so a row is known by them and by which time it is.
            digest = _digest(item.note)
            repeats[item.space_id, digest] += 1
            item.note.request_id = f"import:{digest}:{repeats[item.space_id, digest]}"
    return incoming


def space_of(row: Row, default: str) -> str:
    if space := row.text("space").strip() or default:
        return space
    raise row.bad('"space" is missing; add it, or pass --space')


def _read_row(row: Row, space: str, order: times.DateOrder | None) -> Incoming:
    for name in ("space", "id", "text", "speaker", "thread"):
        if "\0" in row.text(name):
            raise row.bad(f'"{name}" holds a NUL character, which cannot be stored')
    note = NewNote(
        text=row.text("text", required=True),
        source_id=row.text("id").strip(),
        author=row.text("speaker").strip(),
        thread=row.text("thread").strip(),
    )
    if at := row.text("at").strip():
        try:
            note.time.FromDatetime(times.read_time(at, order))
        except ValueError as cause:
            raise row.bad(f'"at": "{at}" {cause}') from None
    if not isinstance(row.fields.get("record"), dict):
        if row.text("state").strip().lower() in ("held", "discarded", "retracted"):
            raise row.bad(
                'a note that is not committed needs the "record" that it was exported with'
            )
        return Incoming(row, space_of(row, space), note, None)
    record = records.read_note_row(row, row.text("space").strip() or space, note)
    return Incoming(row, "" if record.note.owner_id else space_of(row, space), note, record)


def _digest(note: NewNote) -> str:
    parts = (note.text, note.author, note.thread, str(note.time.ToMicroseconds()))
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]
