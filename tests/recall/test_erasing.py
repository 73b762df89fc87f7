import asyncio
import contextlib
import uuid
import weakref

import pytest

from tests.recall.memory import Memory, every_table_as_text
from trueloom.recall.domain.search.index import Index
from trueloom.recall.service import open_servicer
from trueloom.recall.store import erasure, passages
from trueloom.recall.v1 import note_pb2 as pb
from trueloom.runtime import errors


@pytest.fixture
def secret():
    return f"secret{uuid.uuid4().hex}"


@pytest.fixture
async def note(memory, secret):
    """Ann's shared note, with the secret in every place where text can be."""
    heading = {"source_id": secret, "author": secret, "thread": secret}
    note = await memory.write(f"first {secret}", note=heading, actor="ann")
    await memory.ReviseNote(note_id=note.id, text=secret, reason=secret, commit=True, actor="bob")
    await memory.RecordAnswer(question=f"{secret}?", note_id=note.id, actor="bob")
    group = {"title": secret, "rationale": secret, "note_ids": [note.id]}
    await memory.CreateManifestation(groups=[group], actor="bob")
    assert await memory.find(secret) == [secret]
    return note


@pytest.mark.parametrize("rpc", ["EraseNote", "EraseSpace", "EraseActor"])
async def test_after_erasure_the_text_is_in_no_table_and_a_late_write_is_refused(
    memory, database, note, secret, rpc
):
    target = {"EraseNote": {"note_id": note.id}, "EraseActor": {"actor_id": "ann"}}.get(rpc, {})
    assert secret in await every_table_as_text(database)
    assert (await getattr(memory, rpc)(**target)).erased_notes == 1
    assert await memory.find(secret) == []
    for late in (
        memory.write(secret, note={"source_id": secret}),
        memory.ReviseNote(note_id=note.id, text=secret),
        memory.RecordAnswer(question=secret, note_id=note.id),
    ):
        with pytest.raises(errors.Erased):
            await late
    with pytest.raises(errors.NotFound):
        await memory.ListNoteRevisions(note_id=note.id)
    assert secret not in await every_table_as_text(database)
    assert (await getattr(memory, rpc)(**target)).erased_notes == 0


async def test_erasing_a_space_takes_its_seed_and_spares_personal_notes(memory, database, secret):
    await memory.UpdateSpace(seed=secret, capabilities={"items": [{"name": secret}]})
    await memory.write("mine", personal=True, actor="ann")
    await memory.EraseSpace()
    assert secret not in await every_table_as_text(database)
    assert await memory.find("mine", actor="ann") == ["mine"]
    assert not (await memory.ListSpaces()).spaces


async def test_erasing_an_actor_takes_what_they_added_to_others_notes(memory, database, secret):
    rewritten, proposed, retracted = await memory.fill(["one", "two", "three"], actor="bob")
    eve = {"actor": secret}
    await memory.write(secret, personal=True, **eve)
    await memory.ReviseNote(note_id=rewritten.id, text=secret, commit=True, **eve)
    await memory.ReviseNote(note_id=proposed.id, text=secret, **eve)
    await memory.RetractNote(note_id=retracted.id, reason=secret, **eve)
    await memory.RecordAnswer(question=secret, note_id=proposed.id, **eve)
    await memory.CreateManifestation(groups=[{"title": secret}], **eve)
    await memory.EraseActor(actor_id=secret)
    assert (await every_table_as_text(database)).count(secret) == 1  # The tombstone's id.
    assert await memory.find("one two three") == ["two"]
    left = (await memory.GetNote(note_id=rewritten.id)).note
    assert (left.text, left.state) == ("one", pb.NOTE_STATE_RETRACTED)
    with pytest.raises(errors.Erased, match="actor"):
        await memory.write("late", **eve)


async def test_no_one_else_can_write_or_restore_a_note_of_an_erased_actor(memory, database, secret):
    await memory.write(secret, actor="ann", note={"author": "Ann Lee"})
    exported = (await memory.ExportNotes()).records
    exported[0].note.space_id = "copy"
    await memory.EraseActor(actor_id="ann")
    with pytest.raises(errors.Erased, match=r"notes\[1\].author"):
        await memory.fill(["fine", {"text": secret, "author": "ann"}])
    with pytest.raises(errors.Erased, match=r"records\[0\]"):
        await memory.ImportNotes(records=exported)
    assert secret not in await every_table_as_text(database)


async def test_erasing_an_actor_takes_their_words_from_anothers_personal_notes(
    memory, database, secret
):
    await memory.write(secret, note={"author": "ann"}, personal=True, actor="bob")
    await memory.write("my own", personal=True, actor="bob")
    assert (await memory.EraseActor(actor_id="ann")).erased_notes == 1
    assert secret not in await every_table_as_text(database)
    assert await memory.find("own", actor="bob") == ["my own"]


async def until_done_or_waiting_for_a_lock(task, database):
    async with database.read("test") as sql:
        waiting = """
            SELECT count(*) FROM pg_stat_activity
            WHERE datname = current_database() AND wait_event_type = 'Lock'
        """
        while not task.done() and not await sql.fetchval(waiting):
            pass


@pytest.mark.parametrize("paused", ["write", "erasure"])
@pytest.mark.parametrize("rpc", ["CreateNote", "BatchCreateNotes", "ImportNotes"])
async def test_a_note_by_the_actor_that_another_writes_during_the_erasure_does_not_survive(
    memory, database, secret, monkeypatch, rpc, paused
):
    note = {"text": secret, "author": "ann"}
    original = await memory.write("draft", note={"author": "ann"}, space_id="elsewhere")
    (record,) = (await memory.ExportNotes(space_id="elsewhere")).records
    await memory.EraseNote(note_id=original.id)
    record.note.space_id, record.revisions[0].text = "team", secret
    fields = {
        "CreateNote": {"note": note, "actor": "bob"},
        "BatchCreateNotes": {"notes": [note]},
        "ImportNotes": {"records": [record]},
    }[rpc]
    calls = [getattr(memory, rpc)(**fields), memory.EraseActor(actor_id="ann")]
    module, last_step = (passages, "save") if paused == "write" else (erasure, "announce")
    step, reached, go_on = getattr(module, last_step), asyncio.Event(), asyncio.Event()

    async def pause_before_the_commit(*arguments):
        await step(*arguments)
        reached.set()
        await go_on.wait()

    monkeypatch.setattr(module, last_step, pause_before_the_commit)
    first = asyncio.create_task(calls.pop(paused == "erasure"))
    await reached.wait()
    second = asyncio.create_task(calls.pop())
    await until_done_or_waiting_for_a_lock(second, database)
    go_on.set()
    await first
    with contextlib.suppress(errors.Erased):
        await second
    assert secret not in await every_table_as_text(database)


async def test_a_replica_drops_erased_words_from_memory_without_being_searched(
    database, embedder, memory, monkeypatch
):
    async with open_servicer(database, embedder) as other:
        await memory.fill([{"text": "Quokkas dance", "author": "ann"}, "kept"])
        held, put = weakref.WeakSet(), Index.put
        monkeypatch.setattr(Index, "put", lambda i, entry: (held.add(i), put(i, entry)))
        await Memory.of(other, memory.tenant).find("dance")
        assert len(held) == 1
        dropped = asyncio.Event()
        weakref.finalize(next(iter(held)), dropped.set)
        await memory.EraseActor(actor_id="ann")
        await asyncio.wait_for(dropped.wait(), 30)
        assert await Memory.of(other, memory.tenant).find("dance") == ["kept"]
