"""A service's connections, shared fairly among its tenants."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

import asyncpg
from prometheus_client import Gauge

from trueloom.runtime.errors import DatabaseUnavailable, Overloaded
from trueloom.runtime.postgres.connecting import CONNECTION_ERRORS, DatabaseSettings, connect
from trueloom.runtime.postgres.monitor import Monitor
from trueloom.runtime.postgres.schema import Connection, Schema
from trueloom.runtime.shares import Shares, competing_tenant

_IN_USE = Gauge("trueloom_database_pool_in_use", "Pooled connections in use.", ["schema"])
_SIZE = Gauge("trueloom_database_pool_size", "The most connections a pool may hold.", ["schema"])

_CONNECT_ERRORS = (*CONNECTION_ERRORS, asyncpg.PostgresError, asyncpg.InterfaceError)


class Pool:
    def __init__(
        self, pool: "asyncpg.Pool[asyncpg.Record]", monitor: Monitor, settings: DatabaseSettings
    ) -> None:
        self._pool, self._monitor = pool, monitor
        self._timeout = settings.database_timeout_seconds
        self._connect_timeout = max(self._timeout, settings.url.connect_seconds)
        self._shares = Shares(pool.get_max_size())

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        tenant = competing_tenant.get()
        await self._wait_for_share(tenant)
        try:
            pooled = await self._acquire()
            try:
                yield cast(Connection, pooled)
            finally:
                # If this fails the pool drops the connection, and the work's outcome stands.
                with suppress(*CONNECTION_ERRORS, asyncpg.InterfaceError):
                    await self._pool.release(pooled)
        finally:
            self._shares.give_back(tenant)

    async def _acquire(self) -> Any:
        try:
            return await self._pool.acquire(timeout=self._connect_timeout)
        except _CONNECT_ERRORS as error:
            raise unavailable(self._monitor.explain(error)) from None

    async def _wait_for_share(self, tenant: str | None) -> None:
        self._require_reachable()
        if self._shares.try_take(tenant):
            return
        try:
            async with asyncio.timeout(self._timeout):
                await self._shares.take(tenant)
        except TimeoutError:
            self._require_reachable()
            busy = "of this tenant's share " if self._shares.free else ""
            raise Overloaded(f"every database connection {busy}is busy; try again soon") from None

    def _require_reachable(self) -> None:
        if not self._monitor.reachable:
            raise unavailable(self._monitor.why_not_ready()) from None


@asynccontextmanager
async def open_pool(
    settings: DatabaseSettings, schema: Schema, monitor: Monitor
) -> AsyncIterator[Pool]:
    hooks: dict[str, Any] = {
        "connect": lambda *_, **__: connect(settings),
        "init": schema.on_connect,
        "reset": _keep_session,
    }
    pool = await asyncpg.create_pool(min_size=0, max_size=settings.database_pool_size, **hooks)
    _IN_USE.labels(schema.name).set_function(lambda: pool.get_size() - pool.get_idle_size())
    _SIZE.labels(schema.name).set(settings.database_pool_size)
    try:
        yield Pool(pool, monitor, settings)
    finally:
        pool.terminate()


def unavailable(cause: str) -> DatabaseUnavailable:
    return DatabaseUnavailable(f"{cause}; nothing was written")


async def _keep_session(_: object) -> None:
    """Replaces the pool's reset, a round trip to undo session state that we never set."""
