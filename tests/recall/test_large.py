"""Spaces that are searched through PostgreSQL's indexes. Here a space is large from 20 passages."""

from datetime import UTC, datetime

import pytest

from tests.recall.memory import Memory, every_table_as_text
from tests.recall.test_searching import OFFICE
from trueloom.recall import metrics
from trueloom.recall.operations.indexer import Indexer
from trueloom.recall.service import open_servicer
from trueloom.runtime.errors import Overloaded

FILLER = [f"topic{n} detail{n % 7} of the ledger" for n in range(300)]


@pytest.fixture
def database(own_database):
    return own_database


@pytest.fixture
def index(database):
    """The servicer's own indexer is left idle, so that a test says when indexing happens."""
    catch_up = Indexer.catch_up
    return lambda: catch_up(Indexer(database, large=20))


@pytest.fixture
async def memory(database, embedder, index, monkeypatch):
    async def idle(_):
        pass

    monkeypatch.setenv("TRUELOOM_RECALL_LARGE_SPACE", "20")
    monkeypatch.setattr(Indexer, "catch_up", idle)
    async with open_servicer(database, embedder) as servicer:
        yield Memory.of(servicer)


async def test_a_large_space_answers_as_it_did_from_memory_and_is_no_longer_held(memory, index):
    painted = [
        {"text": "I painted a lake", "author": "Mel O'Hara", "time": datetime(2024, 5, 8)},
        {"text": "I painted a barn yesterday", "author": "Tom", "time": datetime(2024, 7, 1)},
        {"text": "I painted a boat", "author": "Tom", "time": datetime(2024, 9, 9)},
    ]
    await memory.fill([*OFFICE, *painted, "Kawę piję bez cukru.", *FILLER])
    questions = ["wifi", "err-4021", "芒果", "topic77", "Jaka ma być kawa?", "'node.js' & (C++) \\"]
    questions += ["What did Mel paint?", "What did Tom paint on 30 June 2024?"]

    async def answers():
        found = [await memory.SearchNotes(query=question) for question in questions]
        return [(f.hits[0].note.text, f.total_size, len(f.hits), f.weak) for f in found]

    scanned, held = await answers(), metrics.INDEX_BYTES._value.get()
    await index()
    assert await answers() == scanned
    assert metrics.INDEX_BYTES._value.get() < held / 20


async def test_a_write_is_seen_at_once_and_counted_once_before_and_after_it_is_indexed(
    memory, index
):
    revised, retracted, pending, *_ = await memory.fill([*OFFICE, *FILLER])
    await index()
    await memory.write("The zebra crossing is closed")
    await memory.ReviseNote(note_id=revised.id, text="The zebra is the password", commit=True)
    await memory.RetractNote(note_id=retracted.id)
    await memory.ReviseNote(note_id=pending.id, text="A zebra that awaits a yes")
    for _ in range(2):
        found = await memory.SearchNotes(query="zebra")
        assert found.total_size == len(OFFICE) + len(FILLER)
        assert (await memory.GetSpace()).space.note_count == found.total_size
        assert sum("zebra" in hit.note.text for hit in found.hits) == 2
        assert (await memory.find("deploys frozen")).count(OFFICE[2]) == 1
        assert not {*OFFICE[:2]} & {*await memory.find("office wifi, dog, chicken")}
        await index()


async def test_a_narrow_filter_and_a_small_neighbour_still_get_their_notes(memory, index):
    lunch = {"text": "lunch", "author": "Ann", "time": datetime(2020, 3, 1)}
    await memory.fill([*FILLER, lunch])
    await memory.fill([f"recipe {n}" for n in range(25)], space_id="kitchen")
    await index()
    found = await memory.SearchNotes(query="ledger", author="ann")
    assert ([hit.note.text for hit in found.hits], found.total_size) == (["lunch"], 1)
    assert await memory.find("ledger", end_time=datetime(2021, 1, 1, tzinfo=UTC)) == ["lunch"]
    elsewhere = await memory.find("ledger", space_id="kitchen")
    assert len(elsewhere) == 10 and all("recipe" in text for text in elsewhere)


async def test_replies_taught_answers_and_words_alone_work_as_in_a_small_space(
    memory, index, embedder
):
    texts = ["Where did you hide the treasure?", "Behind a shed"]
    chats = [{"text": f"chat{n // 4} turn{n}", "thread": str(n // 4)} for n in range(200)]
    *_, sheet = await memory.fill([*chats, *({"text": t, "thread": "t"} for t in texts), "Sheet 7"])
    await memory.RecordAnswer(question="What was our revenue?", note_id=sheet.id)
    await index()
    assert await memory.find("treasure", max_hits=2) in (texts, texts[::-1])
    assert (await memory.find("What was our revenue?"))[0] == "Sheet 7"
    embedder.fails_on = ""
    assert await memory.find("sheet") == ["Sheet 7"]
    assert "Nothing is recorded" not in (await memory.SearchNotes(query="zebra")).readout


async def test_erasure_leaves_no_word_in_the_indexes(memory, index, database):
    await memory.fill([{"text": "xylophone", "author": "quentin"}, *FILLER])
    await index()
    assert ":xylophon" in await every_table_as_text(database)
    await memory.EraseActor(actor_id="quentin")
    left = await every_table_as_text(database)
    assert "xylophon" not in left and "@quen" not in left.lower()
    await memory.EraseSpace()
    assert "ledger" not in await every_table_as_text(database)
    assert (await memory.SearchNotes(query="ledger")).readout == "Nothing is recorded yet."


async def test_a_replica_will_not_load_more_than_its_budget(
    memory, index, database, embedder, monkeypatch
):
    await memory.fill(FILLER)
    monkeypatch.setenv("TRUELOOM_RECALL_INDEX_BYTES", "100000")
    async with open_servicer(database, embedder) as servicer:
        lean = Memory.of(servicer, memory.tenant)
        with pytest.raises(Overloaded, match="300 passages are still being indexed"):
            await lean.find("topic7")
        await index()
        assert (await lean.find("topic7"))[0] == FILLER[7]
