from tests.recall.memory import Memory
from trueloom.recall.service import open_servicer

TABLES = ("embedder", "shelves", "notes", "revisions", "passages", "playbook", "manifestations")


async def test_a_running_replica_survives_a_newer_release_adding_columns(own_database, embedder):
    async def use(memory, space):
        note = await memory.write("first", space_id=space)
        await memory.ReviseNote(note_id=note.id, text="second", commit=True)
        await memory.RecordAnswer(note_id=note.id, question="which?")
        context = await memory.ComposeContext(space_id=space)
        (record,) = (await memory.ExportNotes(space_id=space)).records
        return await memory.find("which?", space_id=space), context.tier, len(record.revisions)

    async with open_servicer(own_database, embedder) as servicer:
        memory = Memory.of(servicer)
        before = await use(memory, "before")
        async with own_database.transaction("test") as sql:
            for table in TABLES:
                await sql.execute(f"ALTER TABLE recall.{table} ADD COLUMN newer text")
        assert await use(memory, "after") == before
