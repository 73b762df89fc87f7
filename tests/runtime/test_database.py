import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace

import pytest

from tests.support.databases import frozen, new_database, psql
from tests.support.processes import wait_until
from trueloom.runtime.errors import (
    DatabaseUnavailable,
    InvalidField,
    NotFound,
    OutcomeUnknown,
    Overloaded,
    StartupError,
)
from trueloom.runtime.postgres.connecting import DatabaseSettings, connected
from trueloom.runtime.postgres.database import open_database
from trueloom.runtime.postgres.disk import DISK_FULL
from trueloom.runtime.postgres.schema import Schema, migrate, require_current
from trueloom.runtime.shares import competing_tenant

STEPS = ["CREATE TABLE shop.items (name text)", "ALTER TABLE shop.items ADD price int"]
INSERT = "INSERT INTO shop.items (name) VALUES ($1)"


def release(folder, steps):
    folder.mkdir()
    for number, statement in enumerate(steps, 1):
        (folder / f"{number:04}_step.sql").write_text(statement)
    return Schema("shop", folder)


async def migrated(settings, schema):
    async with connected(settings) as sql:
        return await migrate(sql, schema)


async def names(database):
    async with database.read("list") as sql:
        return [row["name"] for row in await sql.fetch("SELECT name FROM shop.items")]


@pytest.fixture
def settings(cluster):
    return DatabaseSettings(database_url=new_database(cluster))


@pytest.fixture
def schema(tmp_path):
    return release(tmp_path / "current", STEPS)


async def test_replicas_migrating_at_once_apply_each_step_once(settings, schema):
    applied = await asyncio.gather(*(migrated(settings, schema) for _ in range(4)))
    assert sorted(applied) == [[], [], [], ["0001_step", "0002_step"]]


async def test_an_older_schema_is_refused_and_a_newer_one_accepted(settings, schema, tmp_path):
    earlier = release(tmp_path / "earlier", STEPS[:1])
    async with connected(settings) as sql:
        await migrate(sql, earlier)
        await sql.execute(INSERT, "kept")
        with pytest.raises(StartupError, match=r"version 1 .* needs 2.*trueloom migrate"):
            await require_current(sql, schema)
        await migrate(sql, schema)
    async with open_database(settings, earlier) as rolled_back:
        assert await names(rolled_back) == ["kept"]


async def test_a_failed_migration_changes_nothing(settings, schema, tmp_path):
    with pytest.raises(StartupError, match="unchanged"):
        await migrated(settings, release(tmp_path / "broken", [STEPS[0], "NONSENSE"]))
    assert await migrated(settings, schema) == ["0001_step", "0002_step"]


async def test_a_bad_url_is_explained_without_its_password():
    with pytest.raises(StartupError, match="is not like postgresql://") as caught:
        async with connected(DatabaseSettings(database_url="mysql://me:hunter2@127.0.0.1/x")):
            pass
    assert "hunter2" not in str(caught.value)


async def test_a_refusal_or_a_nul_undoes_the_transaction(settings, schema):
    await migrated(settings, schema)
    async with open_database(settings, schema) as database:
        with pytest.raises(NotFound):
            async with database.transaction("add") as sql:
                await sql.execute(INSERT, "first")
                raise NotFound("no such shop")
        with pytest.raises(InvalidField, match="NUL"):
            async with database.transaction("add") as sql:
                await sql.execute(INSERT, "second")
                await sql.execute(INSERT, "\0")
        assert await names(database) == []


async def test_a_cancelled_call_leaves_no_write_and_no_broken_connection(settings, schema):
    await migrated(settings, schema)
    inserted = asyncio.Event()

    async def slow_write(database):
        async with database.transaction("add") as sql:
            await sql.execute(INSERT, "abandoned")
            inserted.set()
            await sql.execute("SELECT pg_sleep(60)")

    async with open_database(settings.model_copy(update={"database_pool_size": 1}), schema) as db:
        task = asyncio.create_task(slow_write(db))
        await inserted.wait()
        task.cancel()
        await asyncio.wait([task])
        assert await names(db) == []


async def test_a_lost_commit_is_unknown_and_an_earlier_loss_is_not(own_cluster, schema):
    settings = DatabaseSettings(database_url=own_cluster.url)
    await migrated(settings, schema)
    async with open_database(settings, schema) as database:
        freeze = frozen(own_cluster.server.pid)
        with pytest.raises(OutcomeUnknown):
            async with database.transaction("add", timeout=1) as sql:
                await sql.execute(INSERT, "in doubt")
                freeze.__enter__()
        freeze.__exit__(None, None, None)

        with pytest.raises(DatabaseUnavailable):
            async with database.transaction("add") as sql:
                await sql.execute(INSERT, "lost")
                own_cluster.stop()
                await sql.execute(INSERT, "lost too")
        await asyncio.to_thread(wait_until, database.why_not_ready, "the loss to show")

        own_cluster.start()
        await asyncio.to_thread(wait_until, lambda: not database.why_not_ready(), "the recovery")
        assert "lost" not in await names(database)


async def test_a_full_disk_is_named_until_a_trial_write_succeeds(settings, schema):
    await migrated(settings, schema)
    async with open_database(settings, schema) as database:
        with pytest.raises(DatabaseUnavailable, match=f"{DISK_FULL}; nothing was written"):
            async with database.transaction("add") as sql:
                await sql.execute("DO $$ BEGIN RAISE disk_full; END $$")
        assert database.why_not_ready() == DISK_FULL
        await asyncio.to_thread(wait_until, lambda: not database.why_not_ready(), "the trial write")


async def test_one_tenant_cannot_hold_every_connection(settings, schema):
    await migrated(settings, schema)
    brief = settings.model_copy(update={"database_pool_size": 3, "database_timeout_seconds": 1})

    async def as_tenants(database):
        async with AsyncExitStack() as held:
            competing_tenant.set("busy")
            with pytest.raises(Overloaded, match="this tenant's share"):
                for _ in range(3):
                    await held.enter_async_context(database.read("hold", timeout=60))
            competing_tenant.set("other")
            assert await names(database) == []

    async with open_database(brief, schema) as database:
        await asyncio.create_task(as_tenants(database))


@pytest.mark.parametrize("loop_turns", range(4))
async def test_a_connection_cut_as_it_is_set_up_is_an_outage(cluster, settings, schema, loop_turns):
    async def cut(sql):
        psql(cluster, cluster.url, f"SELECT pg_terminate_backend({sql.get_server_pid()}, 9000)")
        # The driver may have read the server's last message and not yet the end of the socket.
        for _ in range(loop_turns):
            await asyncio.sleep(0)
        await sql.fetch("SELECT 1")

    await migrated(settings, schema)
    async with open_database(settings, replace(schema, on_connect=cut)) as database:
        with pytest.raises(DatabaseUnavailable):
            await names(database)
