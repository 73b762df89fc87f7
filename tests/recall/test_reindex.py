import pytest

from tests.recall.memory import Memory, WordEmbedder
from trueloom.recall.operations.reindex import reindex
from trueloom.recall.service import open_servicer
from trueloom.recall.v1.search_pb2 import VIA_INJECTED
from trueloom.runtime import errors


async def run_reindex(database, embedder):
    total, *batches = [count async for count in reindex(database, embedder)]
    assert sum(batches) == total
    return total


async def refuses_to_start(database, embedder):
    with pytest.raises(errors.StartupError, match="recall reindex"):
        async with open_servicer(database, embedder):
            pass


async def test_a_changed_embedder_is_refused_until_reindexed(own_database):
    other = WordEmbedder("other", dimensions=96)
    async with open_servicer(own_database, WordEmbedder()) as servicer:
        old = Memory.of(servicer)
        apples, _ = await old.fill(["apples are red", "what fruit"])
        held = await old.write("pears are green", commit=False)
        await old.RecordAnswer(question="what fruit?", note_id=apples.id)
        await refuses_to_start(own_database, other)

        other.fails_on = ""
        with pytest.raises(errors.EmbedderDown):
            await run_reindex(own_database, other)
        assert await old.find("apples", max_hits=1) == ["apples are red"]

        other.fails_on = "fruit?"
        with pytest.raises(errors.EmbedderDown):
            await run_reindex(own_database, other)
        await refuses_to_start(own_database, other)
        other.fails_on = None
        assert await run_reindex(own_database, other) == 1

        for stale in (old.find("apples"), old.write("late")):
            with pytest.raises(errors.EmbedderChanged):
                await stale
    async with open_servicer(own_database, other) as servicer:
        new = Memory.of(servicer, old.tenant)
        await new.CommitNote(note_id=held.id)
        assert await new.find("pears", max_hits=1) == ["pears are green"]
        (hit,) = (await new.SearchNotes(query="what fruit?", max_hits=1)).hits
        assert (hit.note.id, hit.via) == (apples.id, VIA_INJECTED)
