"""Domain values as messages, and the parts of requests that several RPCs share."""

from collections.abc import Callable, Iterable, Sized
from datetime import datetime
from typing import Any

from trueloom.recall.domain import acknowledgements
from trueloom.recall.domain.context import ContextTier, Source
from trueloom.recall.domain.notes import (
    ApprovalMode,
    Delegation,
    Note,
    Notebook,
    Receipt,
    Revision,
    State,
    WriteOutcome,
)
from trueloom.recall.domain.search.hits import SearchSkip, Via
from trueloom.recall.domain.spaces import Manifestation, Space
from trueloom.recall.v1 import context_pb2, note_pb2, search_pb2, space_pb2
from trueloom.runtime import paging
from trueloom.runtime.context import TurnContext
from trueloom.runtime.errors import InvalidField, LimitExceeded
from trueloom.runtime.fields import checked_id
from trueloom.runtime.offloading import map_off_loop
from trueloom.runtime.wire import WireEnum, read_context, read_time, write_time

STATES = WireEnum(State, note_pb2.NoteState)
OUTCOMES = WireEnum(WriteOutcome, note_pb2.Outcome)
APPROVAL_MODES = WireEnum(ApprovalMode, note_pb2.ApprovalMode)
VIAS = WireEnum(Via, search_pb2.Via)
SKIPPED = WireEnum(SearchSkip, search_pb2.Skip)
TIERS = WireEnum(ContextTier, context_pb2.Tier)

LARGEST_BATCH = 500
_DEFAULT_PAGE, _LARGEST_PAGE = 20, 200


def read_turn(request: Any) -> TurnContext:
    """Notes are also written outside any conversation, so its ids are optional here."""
    return read_context(request.context, ids_required=False)


def read_notebook(tenant: str, turn: TurnContext, space_id: str, personal: bool) -> Notebook:
    if personal:
        return Notebook(tenant, checked_id("context.actor_id", turn.actor_id), personal=True)
    return Notebook(tenant, checked_id("space_id", space_id))


def read_page(request: Any, *filters: object) -> paging.Page:
    size = min(request.page_size or _DEFAULT_PAGE, _LARGEST_PAGE)
    return paging.read_page(size, request.page_token, type(request).__name__, *filters)


def read_delegation(message: note_pb2.Delegation, field: str) -> Delegation:
    mode = APPROVAL_MODES.read(message.approval_mode, f"{field}.approval_mode")
    if mode is None:
        raise InvalidField(f"{field}.approval_mode", "is required")
    return Delegation(checked_id(f"{field}.capability", message.capability), mode)


def read_stored_time(message: Any, field: str, name: str) -> datetime | None:
    """The very first and last moments would be stored as infinities. One is Go's zero time."""
    time = read_time(message, name)
    if time and not 1 < time.year < 9999:
        raise InvalidField(f"{field}.{name}", "must be between the years 2 and 9998")
    return time


def read_number(field: str, value: float, most: float) -> float:
    if not 0 <= value <= most:  # NaN fails this too.
        raise InvalidField(field, f"must be from 0 to {most:g}")
    return value


def check_count(field: str, items: Sized, most: int) -> None:
    if len(items) > most:
        raise LimitExceeded(field, len(items), most, "items")


def write_note(note: Note) -> note_pb2.Note:
    heading, notebook = note.heading, note.notebook
    message = note_pb2.Note(
        id=note.id,
        space_id="" if notebook.personal else notebook.name,
        owner_id=notebook.name if notebook.personal else "",
        number=note.number,
        state=STATES.write(note.state),
        text=note.text,
        revision=note.revision,
        author=heading.author,
        time=write_time(heading.time),
        thread=heading.thread,
        source_id=heading.source_id,
    )
    if heading.delegation:
        message.delegation.capability = heading.delegation.capability
        message.delegation.approval_mode = APPROVAL_MODES.write(heading.delegation.approval_mode)
    return message


def write_revision(revision: Revision) -> note_pb2.NoteRevision:
    return note_pb2.NoteRevision(
        revision=revision.revision,
        state=STATES.write(revision.state),
        text=revision.text,
        reason=revision.reason,
        actor_id=revision.written.actor_id,
        conversation_id=revision.written.conversation_id,
        turn_id=revision.written.turn_id,
        create_time=write_time(revision.written.time),
        state_time=write_time(revision.state_time),
        state_actor_id=revision.state_actor_id,
        state_reason=revision.state_reason,
    )


def write_receipt(receipt: Receipt) -> note_pb2.Receipt:
    return note_pb2.Receipt(
        outcome=OUTCOMES.write(receipt.outcome),
        note=write_note(receipt.record.note) if receipt.record.revisions else None,
        revision=receipt.revision.revision if receipt.revision else 0,
        acknowledgement=acknowledgements.for_write(receipt),
    )


async def write_receipts(
    receipts: Iterable[Receipt], add: Callable[[note_pb2.Receipt], object]
) -> None:
    """Adding one to a response copies its text, so that too is kept off the event loop."""

    def characters(receipt: Receipt) -> int:
        return sum(len(revision.text) for revision in receipt.record.revisions)

    await map_off_loop(lambda receipt: add(write_receipt(receipt)), receipts, characters)


def write_space(space: Space) -> space_pb2.Space:
    capabilities = (
        space_pb2.Capability(name=c.name, description=c.description) for c in space.capabilities
    )
    return space_pb2.Space(
        id=space.id, seed=space.seed, capabilities=capabilities, note_count=space.note_count
    )


def write_manifestation(view: Manifestation) -> context_pb2.Manifestation:
    groups = (
        context_pb2.NoteGroup(title=g.title, rationale=g.rationale, note_ids=g.note_ids)
        for g in view.groups
    )
    return context_pb2.Manifestation(
        id=view.id, version=view.version, groups=groups, create_time=write_time(view.create_time)
    )


def write_source(source: Source) -> context_pb2.Source:
    item, citation = source.item, source.citation
    if isinstance(item, Note):
        return context_pb2.Source(citation=citation, note=write_note(item))
    if isinstance(item, Manifestation):
        return context_pb2.Source(citation=citation, manifestation=write_manifestation(item))
    return context_pb2.Source(citation=citation, seed=item)
