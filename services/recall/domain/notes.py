"""Notes, their history, and the notebooks that they sit on."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class State(StrEnum):
    HELD = "held"
    COMMITTED = "committed"
    DISCARDED = "discarded"
    RETRACTED = "retracted"
    SUPERSEDED = "superseded"


class WriteOutcome(StrEnum):
    HELD = "held"
    COMMITTED = "committed"
    REVISED = "revised"
    DISCARDED = "discarded"
    RETRACTED = "retracted"
    UNCHANGED = "unchanged"
    CONFLICT = "conflict"
    ERASED = "erased"


class ApprovalMode(StrEnum):
    ASK = "ask"
    NOTIFY = "notify"
    AUTOMATIC = "automatic"


@dataclass(frozen=True, slots=True)
class Notebook:
    """A space's shared notes, or one actor's personal notes."""

    tenant: str
    name: str
    personal: bool = False


@dataclass(frozen=True, slots=True)
class Reach:
    """What one call may see: a space's notes and an actor's own. Either may be empty."""

    tenant: str
    space_id: str
    actor_id: str

    @property
    def personal(self) -> "Reach":
        return Reach(self.tenant, "", self.actor_id)


@dataclass(frozen=True, slots=True)
class Delegation:
    capability: str
    approval_mode: ApprovalMode


@dataclass(frozen=True, slots=True)
class Heading:
    """What a note keeps through all its revisions."""

    source_id: str
    author: str
    time: datetime
    thread: str
    delegation: Delegation | None = None


@dataclass(frozen=True, slots=True)
class Note:
    id: str
    notebook: Notebook
    number: int
    heading: Heading
    state: State
    revision: int
    text: str


@dataclass(frozen=True, slots=True)
class Stamp:
    """Who acted, in which turn, and when."""

    actor_id: str
    conversation_id: str
    turn_id: str
    time: datetime


@dataclass(frozen=True, slots=True)
class Revision:
    revision: int
    state: State
    text: str
    written: Stamp
    state_time: datetime
    state_actor_id: str
    reason: str = ""
    state_reason: str = ""
    request_id: str = ""


@dataclass(frozen=True, slots=True)
class NoteRecord:
    """A note with its history, oldest first. An erased note has none."""

    id: str
    notebook: Notebook
    number: int
    write_key: bytes
    heading: Heading
    revisions: tuple[Revision, ...]

    @property
    def shown(self) -> Revision:
        """The text that was last committed, or the newest if none ever was."""
        settled = (r for r in self.revisions if r.state in (State.COMMITTED, State.RETRACTED))
        return next(settled, self.revisions[-1])

    @property
    def note(self) -> Note:
        shown = self.shown
        return Note(
            self.id,
            self.notebook,
            self.number,
            self.heading,
            shown.state,
            shown.revision,
            shown.text,
        )


@dataclass(frozen=True, slots=True)
class Receipt:
    """What a write did to which revision. `record` is the note as it stood afterwards."""

    outcome: WriteOutcome
    record: NoteRecord
    revision: Revision | None = None

    @property
    def wrote(self) -> bool:
        return self.outcome not in (
            WriteOutcome.UNCHANGED,
            WriteOutcome.CONFLICT,
            WriteOutcome.ERASED,
        )


def new_note_id() -> str:
    """Short enough for a model to copy into a citation."""
    return secrets.token_hex(8)


def write_key(source_id: str = "", request_id: str = "") -> bytes:
    """Stands for the caller's id, and may outlive an erasure because it does not reveal it."""
    if not source_id and not request_id:
        return secrets.token_bytes(16)
    name = f"source:{source_id}" if source_id else f"request:{request_id}"
    return hashlib.sha256(name.encode()).digest()[:16]
