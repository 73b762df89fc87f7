"""The life of a note: held, then committed or discarded, later revised or retracted.

Each step takes a record and returns a receipt that holds the record to store. No step changes or
drops a text. At most one revision is committed or retracted, and only the newest can be held.
"""

from collections.abc import Mapping
from dataclasses import replace

from trueloom.recall.domain.notes import NoteRecord, Receipt, Revision, Stamp, State, WriteOutcome
from trueloom.runtime.errors import AlreadyExists, Erased, NotFound, WrongState


def create(blank: NoteRecord, text: str, stamp: Stamp, *, at_once: bool) -> Receipt:
    return _append(blank, _held(1, text, stamp), stamp, at_once)


def create_again(
    record: NoteRecord, text: str, stamp: Stamp, *, at_once: bool, revising: bool
) -> Receipt:
    """A create under an id that is taken. A text that the note ever had is a repeat."""
    if not record.revisions:
        return Receipt(WriteOutcome.ERASED, record)
    if same := next((r for r in reversed(record.revisions) if r.text == text), None):
        return Receipt(WriteOutcome.UNCHANGED, record, same)
    if not revising or record.shown.state in (State.RETRACTED, State.DISCARDED):
        return Receipt(WriteOutcome.CONFLICT, record)
    return revise(record, text, stamp, at_once=at_once)


def revise(
    record: NoteRecord,
    text: str,
    stamp: Stamp,
    *,
    at_once: bool,
    reason: str = "",
    request_id: str = "",
) -> Receipt:
    _require_present(record)
    if request_id and (same := [r for r in record.revisions if r.request_id == request_id]):
        if same[0].text != text:
            raise AlreadyExists("was used for another text", field="request_id")
        return Receipt(WriteOutcome.UNCHANGED, record, same[0])
    if record.shown.state not in (State.HELD, State.COMMITTED):
        raise WrongState(f"the note was {record.shown.state} and cannot be revised")
    newest = record.revisions[-1]
    if newest.text == text and newest.state in (State.HELD, State.COMMITTED):
        return commit(record, stamp) if at_once else Receipt(WriteOutcome.UNCHANGED, record, newest)
    proposal = replace(
        _held(newest.revision + 1, text, stamp), reason=reason, request_id=request_id
    )
    return _append(_moved(record, {State.HELD: State.SUPERSEDED}, stamp), proposal, stamp, at_once)


def commit(record: NoteRecord, stamp: Stamp, revision: int = 0) -> Receipt:
    if repeat := _decided(record, revision, State.COMMITTED):
        return repeat
    outcome = (
        WriteOutcome.REVISED if record.shown.state is State.COMMITTED else WriteOutcome.COMMITTED
    )
    moves = {State.COMMITTED: State.SUPERSEDED, State.HELD: State.COMMITTED}
    return _about_newest(outcome, _moved(record, moves, stamp))


def discard(record: NoteRecord, stamp: Stamp, revision: int = 0) -> Receipt:
    if repeat := _decided(record, revision, State.DISCARDED):
        return repeat
    return _about_newest(
        WriteOutcome.DISCARDED, _moved(record, {State.HELD: State.DISCARDED}, stamp)
    )


def retract(record: NoteRecord, stamp: Stamp, reason: str) -> Receipt:
    _require_present(record)
    if record.shown.state is State.RETRACTED:
        return Receipt(WriteOutcome.UNCHANGED, record, record.shown)
    if record.shown.state is not State.COMMITTED:
        raise WrongState(f"the note is {record.shown.state}; only a committed one can be retracted")
    record = _moved(record, {State.HELD: State.DISCARDED}, stamp)
    record = _moved(record, {State.COMMITTED: State.RETRACTED}, stamp, reason)
    return Receipt(WriteOutcome.RETRACTED, record, record.shown)


def is_possible(revisions: tuple[Revision, ...]) -> bool:
    """Whether these steps could have led to this history."""
    numbers = [revision.revision for revision in revisions]
    states = [revision.state for revision in revisions]
    settled = states.count(State.COMMITTED) + states.count(State.RETRACTED)
    return (
        bool(revisions)
        and numbers == sorted({number for number in numbers if number > 0})
        and settled <= 1
        and State.HELD not in states[:-1]
        and not {State.HELD, State.RETRACTED} <= set(states)
        and (settled == 1 or states[-1] is not State.SUPERSEDED)
    )


def without_actor(record: NoteRecord, actor_id: str) -> NoteRecord:
    """The record less what `actor_id` wrote. A note that loses its current text is retracted."""
    kept = [
        replace(r, state_actor_id="", state_reason="") if r.state_actor_id == actor_id else r
        for r in record.revisions
        if r.written.actor_id != actor_id
    ]
    if kept and record.shown.written.actor_id == actor_id:
        kept[-1] = replace(kept[-1], state=State.RETRACTED, state_reason="A later text was erased.")
    return replace(record, revisions=tuple(kept))


def _held(revision: int, text: str, stamp: Stamp) -> Revision:
    return Revision(revision, State.HELD, text, stamp, stamp.time, stamp.actor_id)


def _append(record: NoteRecord, held: Revision, stamp: Stamp, at_once: bool) -> Receipt:
    record = replace(record, revisions=(*record.revisions, held))
    return commit(record, stamp) if at_once else Receipt(WriteOutcome.HELD, record, held)


def _decided(record: NoteRecord, revision: int, wanted: State) -> Receipt | None:
    """A receipt if the revision is already as wanted, and None if it is still held."""
    _require_present(record)
    revision = revision or record.revisions[-1].revision
    target = next((r for r in record.revisions if r.revision == revision), None)
    if target is None:
        raise NotFound(f"the note has no revision {revision}", field="revision")
    if target.state is wanted:
        return Receipt(WriteOutcome.UNCHANGED, record, target)
    if target.state is not State.HELD:
        raise WrongState(f"revision {revision} of the note is {target.state}, not held")
    return None


def _moved(
    record: NoteRecord, moves: Mapping[State, State], stamp: Stamp, reason: str = ""
) -> NoteRecord:
    def move(revision: Revision) -> Revision:
        return replace(
            revision,
            state=moves[revision.state],
            state_time=stamp.time,
            state_actor_id=stamp.actor_id,
            state_reason=reason,
        )

    revisions = tuple(move(r) if r.state in moves else r for r in record.revisions)
    return replace(record, revisions=revisions)


def _about_newest(outcome: WriteOutcome, record: NoteRecord) -> Receipt:
    return Receipt(outcome, record, record.revisions[-1])


def _require_present(record: NoteRecord) -> None:
    if not record.revisions:
        raise Erased("the note was erased", field="note_id")
