"""What the user is told about a write. It is worded from the receipt, never from the request."""

from collections import Counter
from collections.abc import Sequence

from trueloom.recall.domain.notes import Note, Receipt, State, WriteOutcome
from trueloom.recall.domain.spaces import Manifestation
from trueloom.recall.domain.wording import citation, counted, grant, label, quoted

_OPENINGS = {
    WriteOutcome.HELD: "Holding {subject}. It is not recorded until you confirm it:",
    WriteOutcome.COMMITTED: "Recorded {subject}:",
    WriteOutcome.REVISED: (
        "Revised {subject}. The earlier text stays in its history. It now reads:"
    ),
    WriteOutcome.DISCARDED: "Discarded {subject}. It was never recorded.",
    WriteOutcome.RETRACTED: (
        "Retracted {subject}. It stays in the history and will not be recalled."
    ),
    WriteOutcome.UNCHANGED: "Nothing changed: {subject} was already {state}.",
    WriteOutcome.CONFLICT: (
        "Nothing was written: that id belongs to {subject}, which has another text."
    ),
}
_TALLIES = {
    WriteOutcome.COMMITTED: "recorded",
    WriteOutcome.HELD: "held",
    WriteOutcome.REVISED: "revised",
    WriteOutcome.DISCARDED: "restored as discarded",
    WriteOutcome.RETRACTED: "restored as retracted",
    WriteOutcome.UNCHANGED: "already there",
    WriteOutcome.CONFLICT: "refused because the id has another text",
    WriteOutcome.ERASED: "refused because the id was erased",
}


def for_write(receipt: Receipt) -> str:
    if receipt.outcome is WriteOutcome.ERASED:
        return "Nothing was written: that id belongs to a note that was erased."
    note, revision = receipt.record.note, receipt.revision or receipt.record.shown
    subject = f"{label(note)} {citation(note)}"
    if revision.revision != note.revision:
        subject = f"revision {revision.revision} of {subject}"
    opening = _OPENINGS[receipt.outcome]
    lines = [opening.format(subject=subject, state=revision.state)]
    if opening.endswith(":"):
        lines.append(quoted(revision.text))
    if delegation := note.heading.delegation:
        standing = {State.COMMITTED: "I may now", State.HELD: "Once it is confirmed, I may"}
        lines.append(f"{standing.get(note.state, 'It does not let me')} {grant(delegation)}.")
    return "\n".join(lines)


def for_batch(outcomes: Sequence[WriteOutcome] | Counter[WriteOutcome]) -> str:
    tally = Counter(outcomes)
    parts = [f"{tally[outcome]} {words}" for outcome, words in _TALLIES.items() if tally[outcome]]
    return f"{counted(tally.total(), 'note')}: {', '.join(parts) or 'nothing was written'}."


def for_erasure(erased_notes: int) -> str:
    if not erased_notes:
        return "No notes were left to erase."
    return f"Erased {counted(erased_notes, 'note')} for good, history included."


def for_answer(note: Note, score: float) -> str:
    return f"Scored {label(note)} {citation(note)} {score:g} as an answer to that question."


def for_manifestation(view: Manifestation, *, stored: bool) -> str:
    if not stored:
        return f"Nothing changed: that view was already stored as version {view.version}."
    contents = f"{counted(view.note_count, 'note')} in {counted(len(view.groups), 'group')}"
    return f"Stored version {view.version} of the organised view: {contents}."
