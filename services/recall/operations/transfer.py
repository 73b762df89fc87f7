"""Exports notes and puts them back, with their history and their playbook entries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from trueloom.recall.domain.notes import (
    Notebook,
    NoteRecord,
    Reach,
    Receipt,
    State,
    WriteOutcome,
    new_note_id,
)
from trueloom.recall.domain.search.hits import NotePlace
from trueloom.recall.domain.search.playbook import PlaybookEntry
from trueloom.recall.operations.embedding import embed_passages, embed_whole
from trueloom.recall.operations.writing import BATCH_SECONDS, Writer
from trueloom.recall.store import playbook, records
from trueloom.runtime.context import TurnContext
from trueloom.runtime.postgres.database import Database


@dataclass(frozen=True, slots=True)
class Exported:
    record: NoteRecord
    entries: Sequence[PlaybookEntry]

    @property
    def actors(self) -> set[str]:
        """All whose words it holds."""
        revisions = self.record.revisions
        writers = [revision.written.actor_id for revision in revisions]
        writers += [revision.state_actor_id for revision in revisions if revision.state_reason]
        return {self.record.heading.author, *writers, *(x.actor_id for x in self.entries)}


async def export(
    database: Database, reach: Reach, after: Sequence[int], limit: int
) -> dict[NotePlace, Exported]:
    """In order of place. A reach with neither a space nor an actor is the whole tenant."""
    async with database.snapshot("recall.export", timeout=BATCH_SECONDS) as sql:
        rows = await records.for_export(
            sql, reach.tenant, reach.space_id, reach.actor_id, after, limit
        )
        found = {NotePlace(notebook_id, record.number): record for notebook_id, record in rows}
        entries = await playbook.of_notes(sql, list(found))
    return {place: Exported(record, entries.get(place, [])) for place, record in found.items()}


async def restore(
    writer: Writer, notebook: Notebook, exported: Sequence[Exported]
) -> list[Receipt]:
    keys = [item.record.write_key for item in exported]
    async with writer.database.read("recall.known_notes", timeout=BATCH_SECONDS) as sql:
        known = await records.by_keys(sql, notebook, keys)
    missing = [item for item in exported if item.record.write_key not in known]
    revisions = (revision for item in missing for revision in item.record.revisions)
    texts = [r.text for r in revisions if r.state in (State.HELD, State.COMMITTED)]
    embedded = await embed_passages(writer.embedder, texts)
    vectors = await embed_whole(writer.embedder, (x.question for i in missing for x in i.entries))

    actors = {actor for item in exported for actor in item.actors}
    async with writer.writing(notebook, TurnContext(), BATCH_SECONDS, naming=actors) as write:
        known = await records.by_keys(write.sql, notebook, keys)
        new = [(n, item) for n, item in enumerate(exported) if item.record.write_key not in known]
        await write.refuse_erased([(f"records[{n}]", a) for n, item in new for a in item.actors])
        taken = await records.taken_ids(write.sql, notebook.tenant, [i.record.id for i in missing])
        last_number, receipts, entries = write.locked.last_number, [], []
        for item in exported:
            if present := known.get(item.record.write_key):
                receipts.append(_already_there(present, item.record))
                continue
            last_number = max(last_number + 1, item.record.number)
            note_id = new_note_id() if item.record.id in taken else item.record.id
            record = known[item.record.write_key] = replace(
                item.record, id=note_id, number=last_number
            )
            taken.add(note_id)
            receipts.append(Receipt(WriteOutcome(record.shown.state), record, record.shown))
            place = NotePlace(write.locked.id, record.number)
            entries += [(place, entry, vectors[entry.question]) for entry in item.entries]
        await write.save([receipt.record for receipt in receipts if receipt.wrote], embedded)
        await playbook.save(write.sql, entries)
    return receipts


def _already_there(present: NoteRecord, exported: NoteRecord) -> Receipt:
    if not present.revisions:
        return Receipt(WriteOutcome.ERASED, present)
    same = any(revision.text == exported.shown.text for revision in present.revisions)
    return Receipt(WriteOutcome.UNCHANGED if same else WriteOutcome.CONFLICT, present)
