"""Wires services to their databases, their embedder and each other, and serves them.

Whatever a service needs is imported only when it is opened, so that a gate process stays small.
"""

import tempfile
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from types import ModuleType

from trueloom.runtime.serving import Server, Service


class ServiceName(StrEnum):
    GATE = "gate"
    RETRY = "retry"
    TAILOR = "tailor"
    RECALL = "recall"

    @property
    def module(self) -> ModuleType:
        """Has `DESCRIPTOR`, `open_servicer` and, if the service keeps state, `SCHEMA`."""
        package = "gate.server" if self is ServiceName.GATE else self
        return import_module(f"trueloom.{package}.service")


STATEFUL = (ServiceName.RETRY, ServiceName.TAILOR, ServiceName.RECALL)


@asynccontextmanager
async def serving(
    server: Server,
    names: Collection[ServiceName],
    database_url: str | None = None,
    beside: Callable[[str], AbstractAsyncContextManager[None]] | None = None,
    database_folder: Path | None = None,
) -> AsyncIterator[None]:
    """`beside` runs with a socket of its own to the services, which stays open while it drains."""
    async with AsyncExitStack() as stack:
        services = {
            name: await _open_stateful(stack, name, database_url, database_folder)
            for name in STATEFUL
            if name in names
        }
        if ServiceName.GATE in names:
            retry_address = None
            if retry := services.get(ServiceName.RETRY):
                retry_address = await _serve_inside(stack, server, [retry])
            gate = ServiceName.GATE.module
            servicer = await stack.enter_async_context(gate.open_servicer(retry_address))
            services[ServiceName.GATE] = Service(gate.DESCRIPTOR, servicer)
        if beside:
            inside = await _serve_inside(stack, server, list(services.values()))
            await stack.enter_async_context(beside(inside))
        async with server.serving(list(services.values())):
            yield


async def migrate(names: Collection[ServiceName], database_url: str) -> dict[str, list[str]]:
    """The migrations applied, by schema."""
    from trueloom.runtime.postgres import schema
    from trueloom.runtime.postgres.connecting import DatabaseSettings, connected

    async with connected(DatabaseSettings().at(database_url)) as sql:
        return {n: await schema.migrate(sql, n.module.SCHEMA) for n in STATEFUL if n in names}


async def _serve_inside(stack: AsyncExitStack, server: Server, services: list[Service]) -> str:
    folder = stack.enter_context(tempfile.TemporaryDirectory("", "trueloom-", "/tmp"))
    return await stack.enter_async_context(server.serving_inside(services, Path(folder, "grpc")))


async def _open_stateful(
    stack: AsyncExitStack, name: ServiceName, url: str | None, folder: Path | None
) -> Service:
    from trueloom.runtime.postgres.connecting import DatabaseSettings
    from trueloom.runtime.postgres.database import open_database

    settings = DatabaseSettings().at(url) if url else DatabaseSettings()
    database = await stack.enter_async_context(open_database(settings, name.module.SCHEMA, folder))
    needs: list[object] = [database]
    if name is not ServiceName.RETRY:
        from trueloom.search.settings import EmbedderSettings, open_embedder

        needs.append(await stack.enter_async_context(open_embedder(EmbedderSettings())))
    servicer = await stack.enter_async_context(name.module.open_servicer(*needs))
    return Service(name.module.DESCRIPTOR, servicer, database.why_not_ready)
