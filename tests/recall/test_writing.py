import asyncio
import threading

import pytest

from tests.recall.memory import every_table_as_text
from tests.support.calls import refused
from trueloom.recall.domain import acknowledgements
from trueloom.recall.operations import embedding
from trueloom.recall.v1 import note_pb2 as pb
from trueloom.runtime import errors


async def test_a_note_is_recalled_only_once_it_is_committed(memory):
    held = (await memory.CreateNote(note={"text": "We ship on Fridays"})).receipt
    assert "not recorded until you confirm" in held.acknowledgement
    assert (await memory.SearchNotes(query="ship")).readout == "Nothing is recorded yet."
    await memory.CommitNote(note_id=held.note.id)
    assert await memory.find("ship") == ["We ship on Fridays"]


async def test_a_correction_keeps_both_texts_and_who_wrote_each(memory):
    turn = {"actor_id": "ann", "conversation_id": "c1", "turn_id": "t1"}
    note = await memory.write("The limit is 10", context=turn)
    await memory.ReviseNote(note_id=note.id, text="The limit is 20", reason="raised", actor="bob")
    assert await memory.find("limit") == ["The limit is 10"]
    await memory.CommitNote(note_id=note.id, actor="bob")
    assert await memory.find("limit") == ["The limit is 20"]
    old, new = (await memory.ListNoteRevisions(note_id=note.id)).revisions
    assert (old.text, old.state, old.turn_id) == ("The limit is 10", pb.NOTE_STATE_SUPERSEDED, "t1")
    assert (new.text, new.actor_id, new.reason) == ("The limit is 20", "bob", "raised")


async def test_a_yes_to_one_text_does_not_commit_another(memory):
    note = await memory.write("Pay 10", commit=False)
    await memory.ReviseNote(note_id=note.id, text="Pay 1000")
    with pytest.raises(errors.WrongState, match="superseded"):
        await memory.CommitNote(note_id=note.id, revision=1)


async def test_a_late_repeat_of_a_revision_does_not_undo_a_newer_one(memory):
    note = await memory.write("one")
    first = {"note_id": note.id, "text": "two", "commit": True, "request_id": "r"}
    await memory.ReviseNote(**first)
    await memory.ReviseNote(note_id=note.id, text="three", commit=True)
    assert (await memory.ReviseNote(**first)).receipt.outcome == pb.OUTCOME_UNCHANGED
    assert (await memory.GetNote(note_id=note.id)).note.text == "three"


async def test_racing_writes_get_one_note_for_each_id_and_numbers_without_gaps(memory):
    writes = (memory.write(f"n{n % 5}", note={"request_id": str(n % 5)}) for n in range(15))
    assert {note.number for note in await asyncio.gather(*writes)} == {1, 2, 3, 4, 5}
    assert (await memory.GetSpace()).space.note_count == 5


async def test_an_id_with_another_text_is_a_conflict_unless_revising(memory):
    await memory.write("old", note={"source_id": "a"})
    with pytest.raises(errors.AlreadyExists):
        await memory.write("new", note={"source_id": "a"})
    notes = [{"text": "new", "source_id": "a"}, {"text": "other"}]
    batch = await memory.BatchCreateNotes(notes=notes, commit=True)
    assert [r.outcome for r in batch.receipts] == [pb.OUTCOME_CONFLICT, pb.OUTCOME_COMMITTED]
    batch = await memory.BatchCreateNotes(notes=notes[:1], commit=True, revise=True)
    assert batch.acknowledgement == "1 note: 1 revised."


async def test_a_batch_whose_embedder_fails_midway_stores_nothing_and_says_so(memory, embedder):
    embedder.fails_on = "third"
    with pytest.raises(errors.EmbedderDown, match="nothing in this request was stored"):
        await memory.fill(["first", "second", "third", "fourth"])
    assert embedder.seen == ["first", "second"]
    assert (await memory.ListNotes()).total_size == 0


async def test_nul_a_zero_time_and_overlong_text_are_refused_by_name(served):
    with refused("INVALID_FIELD", field="notes[1].text", match="NUL"):
        await served.fill(["fine", "a\0b"])
    with refused("INVALID_FIELD", field="note.time"):
        await served.write("Go's zero time", note={"time": {"seconds": -62135596800}})
    with refused("LIMIT_EXCEEDED", field="note.text"):
        await served.write("x" * 65537)
    assert (await served.ListNotes()).total_size == 0


async def test_a_private_turn_stores_nothing_and_sends_nothing_outside(memory, embedder, database):
    note = await memory.write("The launch is in May")
    embedder.outside, secret = True, "hushhush launch"
    by_ticket = {"context": {"ticket": {"id": "tkp_1"}}}
    for private in ({"private": True}, by_ticket):
        for write in (
            memory.write(secret, **private),
            memory.fill([secret], **private),
            memory.ReviseNote(note_id=note.id, text=secret, **private),
            memory.RetractNote(note_id=note.id, reason=secret, **private),
            memory.RecordAnswer(note_id=note.id, question=secret, **private),
            memory.CreateManifestation(groups=[{"title": secret}], **private),
        ):
            with pytest.raises(errors.PrivateTurn):
                await write
        found = await memory.SearchNotes(query=secret, **private)
        assert [hit.note.id for hit in found.hits] == [note.id]
        assert found.skipped and "Only words were matched" in found.readout
        assert (await memory.ComposeContext(recall_turn=True, query=secret, **private)).skipped
    assert "hushhush" not in " ".join(embedder.seen) + await every_table_as_text(database)


async def test_a_grant_is_held_and_in_force_only_while_committed(memory):
    grant = {"capability": "calendar", "approval_mode": "APPROVAL_MODE_NOTIFY"}
    with pytest.raises(errors.InvalidField, match="capabilities"):
        await memory.GrantDelegation(delegation=grant, text="Book my meetings")
    await memory.UpdateSpace(capabilities={"items": [{"name": "calendar"}]})
    held = (await memory.GrantDelegation(delegation=grant, text="Book my meetings")).receipt
    assert "Once it is confirmed, I may use calendar, telling you" in held.acknowledgement
    committed = (await memory.CommitNote(note_id=held.note.id)).receipt
    assert "I may now use calendar" in committed.acknowledgement
    retracted = (await memory.RetractNote(note_id=held.note.id)).receipt
    assert "does not let me use calendar" in retracted.acknowledgement


async def test_lists_page_through_notes_of_one_moment_without_gap_or_repeat(memory):
    notes = [{"text": f"n{n}", "time": {"seconds": 5}} for n in range(12)]
    written = await memory.fill(notes) + await memory.fill(notes, personal=True, actor="ann")
    page = await memory.ListNotes(actor="ann", page_size=5)
    assert page.readout.startswith("5 of 24 notes")
    listed = list(page.notes)
    while page.next_page_token:
        page = await memory.ListNotes(actor="ann", page_size=5, page_token=page.next_page_token)
        listed += page.notes
    assert sorted(note.id for note in listed) == sorted(note.id for note in written)


async def test_personal_recall_has_content_and_count_and_no_numbers(memory):
    ask = {"personal": True, "actor": "ann", "space_id": ""}
    assert (await memory.ListNotes(**ask)).readout == "Nothing is recorded about you yet."
    await memory.fill(["I am vegetarian", "I cycle"], **ask)
    readout = (await memory.ListNotes(**ask)).readout
    assert "2 notes" in readout and "> I cycle" in readout and "#" not in readout
    assert "I cycle" in await memory.find("cycle", actor="ann", space_id="elsewhere")


async def test_the_texts_of_a_large_batch_are_split_and_quoted_off_the_event_loop(
    memory, monkeypatch
):
    threads = []

    def watched(work):
        return lambda text: (threads.append(threading.current_thread()), work(text))[1]

    monkeypatch.setattr(embedding, "passages", watched(embedding.passages))
    monkeypatch.setattr(acknowledgements, "quoted", watched(acknowledgements.quoted))
    await memory.fill([f"Line {n} of the minutes.\n" * 1000 for n in range(3)])
    assert len(threads) == 6 and threading.current_thread() not in threads
