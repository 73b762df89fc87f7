import uuid

import pytest

from tests.recall.memory import every_table_as_text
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
