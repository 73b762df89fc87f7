"""Carries out writes: embed, lock the notebook, let `lifecycle` decide, store what it decided.

A receipt leaves this module only after its transaction has committed.
"""

import itertools
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime

from trueloom.recall.domain import lifecycle
from trueloom.recall.domain.notes import (
    Delegation,
    Heading,
    Note,
    Notebook,
    NoteRecord,
    Receipt,
    Stamp,
    State,
    new_note_id,
)
from trueloom.recall.domain.search.hits import NotePlace
from trueloom.recall.domain.search.index import Passage
from trueloom.recall.domain.search.playbook import PlaybookEntry
from trueloom.recall.operations.embedding import embed_passages, embed_whole
from trueloom.recall.store import indexing, notebooks, notes, passages, playbook, records
from trueloom.runtime.context import TurnContext
from trueloom.runtime.errors import Erased, PrivateTurn, WrongState
from trueloom.runtime.postgres.database import Database
from trueloom.runtime.postgres.schema import Connection
from trueloom.search.embedder import Embedder

BATCH_SECONDS = 60.0


@dataclass(frozen=True, slots=True)
class NoteDraft:
    """A note that has no id or number yet."""

    text: str
    write_key: bytes
    source_id: str = ""
    author: str = ""
    time: datetime | None = None
    thread: str = ""
    delegation: Delegation | None = None
    field: str = "note"
    """What an error calls it."""

    def heading(self, stamp: Stamp) -> Heading:
        author, time = self.author or stamp.actor_id, self.time or stamp.time
        return Heading(self.source_id, author, time, self.thread, self.delegation)


@dataclass(frozen=True, slots=True)
class Write:
    """An open transaction that holds one notebook's lock."""

    sql: Connection
    locked: notebooks.Locked
    stamp: Stamp

    async def refuse_erased(self, actors: Sequence[tuple[str, str]]) -> None:
        """`actors` are fields with the actor that each names. Erasure would have taken theirs."""
        if names := {name for _, name in actors if name}:
            erased = await notebooks.erased_actors(self.sql, self.locked.notebook.tenant, names)
            if field := next((field for field, name in actors if name in erased), None):
                raise Erased("is by an actor who was erased", field=field)

    async def save(
        self, changed: Sequence[NoteRecord], embedded: Mapping[str, list[Passage]]
    ) -> None:
        """`embedded` must have every held or committed text that is new to the store."""
        notebook_id = self.locked.id
        await records.save(self.sql, self.locked, changed)
        await passages.save(
            self.sql,
            (
                (passages.RevisionKey(notebook_id, record.number, r.revision), embedded[r.text])
                for record in changed
                for r in record.revisions
                if r.text in embedded and r.state in (State.HELD, State.COMMITTED)
            ),
        )
        if embedded:
            parts = (embedded.get(r.revisions[-1].text, ()) for r in changed)
            await indexing.add_unindexed(self.sql, notebook_id, sum(map(len, parts)))
        old = [record.number for record in changed if record.number <= self.locked.last_number]
        if old:
            await passages.drop_spent(self.sql, notebook_id, old)


@dataclass(frozen=True, slots=True)
class Writer:
    database: Database
    embedder: Embedder

    @asynccontextmanager
    async def writing(
        self,
        notebook: Notebook,
        turn: TurnContext,
        timeout: float | None = None,
        *,
        naming: Iterable[str] = (),
    ) -> AsyncIterator[Write]:
        """`naming` must have every actor, other than the turn's, whose words will be stored."""
        async with self.database.transaction("recall.write", timeout=timeout) as sql:
            if actors := {turn.actor_id, *naming} - {""}:
                await notebooks.delay_erasure(sql, notebook.tenant, actors)
            identity = self.embedder.identity
            locked = await notebooks.lock_for_writing(sql, notebook, turn.actor_id, identity)
            stamp = Stamp(turn.actor_id, turn.conversation_id, turn.turn_id, locked.now)
            yield Write(sql, locked, stamp)

    async def create(
        self,
        notebook: Notebook,
        turn: TurnContext,
        drafts: Sequence[NoteDraft],
        *,
        at_once: bool,
        revising: bool = False,
    ) -> list[Receipt]:
        refuse_private(turn)
        keys = [draft.write_key for draft in drafts]
        embedded = await self._embed_unless_stored(notebook, drafts)
        timeout, authors = BATCH_SECONDS if len(drafts) > 1 else None, (d.author for d in drafts)
        async with self.writing(notebook, turn, timeout, naming=authors) as write:
            known = await records.by_keys(write.sql, notebook, keys)
            await write.refuse_erased(
                [(f"{d.field}.author", d.author) for d in drafts if d.write_key not in known]
            )
            numbers, stamp = itertools.count(write.locked.last_number + 1), write.stamp
            receipts = []
            for draft in drafts:
                if record := known.get(draft.write_key):
                    # A text that was stored a moment ago and is gone now has just been erased.
                    may_revise = revising and draft.text in embedded
                    receipt = lifecycle.create_again(
                        record, draft.text, stamp, at_once=at_once, revising=may_revise
                    )
                else:
                    place = new_note_id(), notebook, next(numbers)
                    blank = NoteRecord(*place, draft.write_key, draft.heading(stamp), ())
                    receipt = lifecycle.create(blank, draft.text, stamp, at_once=at_once)
                known[draft.write_key] = receipt.record
                receipts.append(receipt)
            changed = {r.record.number: r.record for r in receipts if r.wrote}
            await write.save(list(changed.values()), embedded)
        return receipts

    async def change(
        self,
        tenant: str,
        turn: TurnContext,
        note_id: str,
        step: Callable[[NoteRecord, Stamp], Receipt],
        new_text: str = "",
    ) -> Receipt:
        """Applies one of `lifecycle`'s steps. `new_text` is the text that it adds, if any."""
        if new_text:
            refuse_private(turn)
        notebook = await self._locate(tenant, turn, note_id)
        embedded = await embed_passages(self.embedder, [new_text] if new_text else [])
        async with self.writing(notebook, turn) as write:
            receipt = step(await records.by_id(write.sql, tenant, note_id), write.stamp)
            if receipt.wrote:
                await write.save([receipt.record], embedded)
        return receipt

    async def teach(
        self, tenant: str, turn: TurnContext, note_id: str, question: str, score: float, scope: str
    ) -> Note:
        refuse_private(turn)
        notebook = await self._locate(tenant, turn, note_id)
        vectors = await embed_whole(self.embedder, [question])
        async with self.writing(notebook, turn) as write:
            record = await records.by_id(write.sql, tenant, note_id)
            if not record.revisions:
                raise Erased("the note was erased")
            if record.shown.state is not State.COMMITTED:
                raise WrongState(f"the note is {record.shown.state}, so it can answer nothing")
            entry = PlaybookEntry(question, score, scope, turn.actor_id, write.stamp.time)
            place = NotePlace(write.locked.id, record.number)
            await playbook.save(write.sql, [(place, entry, vectors[question])])
        return record.note

    async def _locate(self, tenant: str, turn: TurnContext, note_id: str) -> Notebook:
        async with self.database.read("recall.locate") as sql:
            return await notes.locate(sql, tenant, note_id, turn.actor_id)

    async def _embed_unless_stored(
        self, notebook: Notebook, drafts: Sequence[NoteDraft]
    ) -> dict[str, list[Passage]]:
        """A repeated import then costs no embedding, and a repeated write needs no embedder."""
        async with self.database.read("recall.known_notes") as sql:
            known = await records.by_keys(sql, notebook, [draft.write_key for draft in drafts])
        stored = {(key, r.text) for key, record in known.items() for r in record.revisions}
        texts = [draft.text for draft in drafts if (draft.write_key, draft.text) not in stored]
        return await embed_passages(self.embedder, texts)


def refuse_private(turn: TurnContext) -> None:
    if turn.private:
        raise PrivateTurn("a private turn's text is never stored, so nothing was written")
