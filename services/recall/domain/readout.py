"""Reads rows out to a person. Every count is the length of a list or a total read with it."""

from collections.abc import Sequence
from datetime import date

from trueloom.recall.domain.notes import Note, State
from trueloom.recall.domain.search import dates
from trueloom.recall.domain.search.hits import SearchResult, SearchSkip
from trueloom.recall.domain.spaces import Space
from trueloom.recall.domain.wording import citation, counted, grant, inline, label, quoted, share

NOTHING_RECORDED = "Nothing is recorded yet."
# "Tomorrow" is spelled out as a date if it comes this early in a note.
_DATED_CHARACTERS = 400
_SKIPPED = {
    SearchSkip.EMBEDDER_UNAVAILABLE: "Only words were matched: search by meaning is unavailable.",
    SearchSkip.EMBEDDER_PRIVATE: "Only words were matched, to keep this question private.",
}


def of_search(found: SearchResult) -> str:
    caveats = [_SKIPPED[found.skipped]] if found.skipped and found.recorded else []
    entries = (_entry(hit.note) for hit in found.hits)
    return "\n\n".join([" ".join([_search_opening(found), *caveats]), *entries])


def of_list(notes: Sequence[Note], total: int, state: State) -> str:
    if not total:
        return NOTHING_RECORDED if state is State.COMMITTED else f"No notes are {state}."
    noun = "note" if state is State.COMMITTED else f"{state} note"
    waiting = ", not recorded until you confirm" if state is State.HELD else ""
    opening = f"{share(len(notes), total, noun)}{waiting}, newest first:"
    return "\n\n".join([opening, *map(_entry, notes)])


def of_personal(notes: Sequence[Note], total: int) -> str:
    if not total:
        return "Nothing is recorded about you yet."
    entries = (_body(note, f"From {note.heading.time.date()}") for note in notes)
    return "\n\n".join([f"I have {share(len(notes), total, 'note')} about you here:", *entries])


def of_orientation(space: Space, personal: int, held: int) -> str:
    parts = [f"This space is for:\n{quoted(space.seed)}"] if space.seed.strip() else []
    if space.capabilities:
        lines = (
            f"- {inline(c.name)}" + (f": {inline(c.description)}" if c.description else "")
            for c in space.capabilities
        )
        parts.append("\n".join(["Here I can use:", *lines]))
    else:
        parts.append("No capabilities are set up here.")
    counts = f"{counted(space.note_count, 'shared note')} and {counted(personal, 'personal note')}"
    recorded = f"I have recorded {counts}." if space.note_count + personal else NOTHING_RECORDED
    waiting = f" Held for confirmation: {counted(held, 'note')}." if held else ""
    return "\n\n".join([*parts, recorded + waiting])


def _search_opening(found: SearchResult) -> str:
    if not found.recorded:
        return NOTHING_RECORDED
    if not found.searched:
        return f"The filters leave none of the {counted(found.recorded, 'recorded note')}."
    if not found.hits:
        return f"I searched {counted(found.searched, 'note')} and have none to show."
    shown = share(len(found.hits), found.searched, "note")
    if found.weak:
        count = f"{len(found.hits)} of {found.searched}"
        return f"No note is a clear match. These are the closest notes ({count})."
    return f"Here {'is' if len(found.hits) == 1 else 'are'} {shown}, best match first."


def _entry(note: Note) -> str:
    heading = note.heading
    facts = (label(note).capitalize(), inline(heading.author), str(heading.time.date()))
    return _body(note, f"{' · '.join(filter(None, facts))} {citation(note)}")


def _body(note: Note, title: str) -> str:
    delegation = note.heading.delegation
    relative = dates.relative_date(note.text[:_DATED_CHARACTERS], note.heading.time.date())
    if relative and note.revision == 1:  # A later text was said on another day than the note's.
        phrase, (first, last) = relative
        title += f' · "{phrase}" is {date.fromordinal(first)}' if first == last else ""
    permission = [f"A permission to {grant(delegation)}."] if delegation else []
    return "\n".join([title, quoted(note.text), *permission])
