from contextlib import asynccontextmanager

import grpc
import pytest

from tests.recall.memory import Memory, WordEmbedder
from tests.support.databases import new_database
from trueloom.recall.service import SCHEMA, open_servicer
from trueloom.recall.v1.recall_pb2_grpc import RecallServiceStub
from trueloom.runtime.postgres.connecting import DatabaseSettings, connected
from trueloom.runtime.postgres.database import open_database
from trueloom.runtime.postgres.schema import migrate


@asynccontextmanager
async def migrated_database(cluster):
    settings = DatabaseSettings(database_timeout_seconds=60).at(new_database(cluster))
    async with connected(settings) as sql:
        await migrate(sql, SCHEMA)
    async with open_database(settings, SCHEMA) as database:
        yield database


@pytest.fixture(scope="session")
async def database(cluster):
    async with migrated_database(cluster) as database:
        yield database


@pytest.fixture
async def own_database(cluster):
    async with migrated_database(cluster) as database:
        yield database


@pytest.fixture
def embedder():
    return WordEmbedder()


@pytest.fixture
async def memory(database, embedder):
    """A servicer in this process, on real PostgreSQL, for a tenant of its own."""
    async with open_servicer(database, embedder) as servicer:
        yield Memory.of(servicer)


@pytest.fixture
async def served(recall_server, tenant):
    """The real service over gRPC, with the real embedder."""
    async with grpc.aio.insecure_channel(recall_server.address) as channel:
        stub = RecallServiceStub(channel)
        yield Memory(lambda name, request: getattr(stub, name)(request, metadata=tenant.admin))
