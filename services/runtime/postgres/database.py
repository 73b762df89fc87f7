"""A service's pool. Every use has a deadline and a span, and a failure says what is known.

Nothing here depends on session state, so it works through a transaction pooler.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any, cast

import asyncpg
from opentelemetry.trace import SpanKind
from prometheus_client import Gauge

from trueloom.runtime.background import running
from trueloom.runtime.errors import DatabaseUnavailable, InvalidField, OutcomeUnknown, Overloaded
from trueloom.runtime.postgres.connecting import (
    CONNECTION_ERRORS,
    DatabaseSettings,
    connect,
    connected,
)
from trueloom.runtime.postgres.schema import Connection, Schema, require_current
from trueloom.runtime.postgres.watch import Watch
from trueloom.runtime.shares import Shares, sharer
from trueloom.runtime.tracing import child_span

_UP = Gauge("trueloom_database_up", "1 while PostgreSQL answers and has room.", ["schema"])
_IN_USE = Gauge("trueloom_database_pool_in_use", "Pooled connections in use.", ["schema"])
_SIZE = Gauge("trueloom_database_pool_size", "The most connections a pool may hold.", ["schema"])

_CONNECT_ERRORS = (*CONNECTION_ERRORS, asyncpg.PostgresError, asyncpg.InterfaceError)
_MAYBE_WRITTEN = "the write was not confirmed, and it is safe to repeat the same request"


class Database:
    def __init__(
        self,
        pool: "asyncpg.Pool[asyncpg.Record]",
        watch: Watch,
        settings: DatabaseSettings,
        schema: str,
    ) -> None:
        self._pool, self._watch = pool, watch
        self._timeout = settings.database_timeout_seconds
        self._connect_timeout = max(self._timeout, settings.url.connect_seconds)
        self._shares = Shares(pool.get_max_size())
        self._attributes = {"db.system.name": "postgresql", "db.namespace": schema}

    def trouble(self) -> str:
        """Why the service is not ready, or nothing."""
        return self._watch.trouble()

    def listen(self, channel: str, on_payload: Callable[[str], None]) -> None:
        """A hint only: notifications are lost over a reconnect or a pooler, so poll as well."""
        self._watch.listen(channel, on_payload)

    def read(
        self, operation: str, *, timeout: float | None = None
    ) -> AbstractAsyncContextManager[Connection]:
        """A connection outside any transaction, for queries that need not agree with each other."""
        return self._session(operation, timeout, begin=None, writes=False)

    def snapshot(
        self, operation: str, *, timeout: float | None = None
    ) -> AbstractAsyncContextManager[Connection]:
        """A read-only transaction whose queries all see the same moment."""
        begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        return self._session(operation, timeout, begin=begin, writes=False)

    def transaction(
        self, operation: str, *, timeout: float | None = None
    ) -> AbstractAsyncContextManager[Connection]:
        """Commits when the block ends, and rolls back if it raises."""
        return self._session(operation, timeout, begin="BEGIN", writes=True)

    def statement(
        self, operation: str, *, timeout: float | None = None
    ) -> AbstractAsyncContextManager[Connection]:
        """For a write of one statement, which commits itself and saves two round trips."""
        return self._session(operation, timeout, begin=None, writes=True)

    @asynccontextmanager
    async def _session(
        self, operation: str, timeout: float | None, *, begin: str | None, writes: bool
    ) -> AsyncIterator[Connection]:
        timeout = timeout or self._timeout
        with child_span(operation, kind=SpanKind.CLIENT, attributes=self._attributes):
            tenant = sharer.get()
            pooled = await self._acquire(tenant)
            sql, in_doubt = cast(Connection, pooled), writes and not begin
            try:
                async with asyncio.timeout(timeout) as deadline:
                    with self._watch.guarding(deadline):
                        if begin:
                            await sql.execute(_bounded(begin, timeout))
                        yield sql
                        if begin:
                            in_doubt = writes
                            await sql.execute("COMMIT")
            except Exception as error:
                lost = isinstance(error, CONNECTION_ERRORS) or _closed(sql)
                if not lost:
                    await self._roll_back(sql)
                    raise _explained(error) from None
                _drop(sql)
                cause = self._watch.explain(error)
                if in_doubt:
                    raise OutcomeUnknown(f"{cause}; {_MAYBE_WRITTEN}") from None
                raise _unavailable(cause) from None
            except BaseException:
                await self._roll_back(sql)
                raise
            finally:
                await self._release(pooled, tenant)

    async def _acquire(self, tenant: str | None) -> Any:
        await self._wait_for_share(tenant)
        try:
            return await self._pool.acquire(timeout=self._connect_timeout)
        except BaseException as error:
            self._shares.give_back(tenant)
            if isinstance(error, _CONNECT_ERRORS):
                raise _unavailable(self._watch.explain(error)) from None
            raise

    async def _wait_for_share(self, tenant: str | None) -> None:
        if not self._watch.reachable:
            raise _unavailable(self._watch.trouble())
        if self._shares.try_take(tenant):
            return
        try:
            async with asyncio.timeout(self._timeout):
                await self._shares.take(tenant)
        except TimeoutError:
            if not self._watch.reachable:
                raise _unavailable(self._watch.trouble()) from None
            busy = "of this tenant's share " if self._shares.free else ""
            raise Overloaded(f"every database connection {busy}is busy; try again soon") from None

    async def _roll_back(self, sql: Connection) -> None:
        try:
            if sql.is_in_transaction():
                async with asyncio.timeout(self._timeout):
                    await sql.execute("ROLLBACK")
        except Exception:
            _drop(sql)

    async def _release(self, pooled: Any, tenant: str | None) -> None:
        try:
            await self._pool.release(pooled)
        except (*CONNECTION_ERRORS, asyncpg.InterfaceError):
            return  # The pool has dropped the connection, and the work's outcome stands.
        finally:
            self._shares.give_back(tenant)


@asynccontextmanager
async def open_database(
    settings: DatabaseSettings, schema: Schema, folder: Path | None = None
) -> AsyncIterator[Database]:
    """`folder` is the private cluster's, whose disk can be looked at while the server is down."""
    async with connected(settings) as sql:
        await require_current(sql, schema)
    hooks: dict[str, Any] = {
        "connect": lambda *_, **__: connect(settings),
        "init": schema.on_connect,
        "reset": _keep_session,
    }
    pool = await asyncpg.create_pool(min_size=0, max_size=settings.database_pool_size, **hooks)
    watch = Watch(settings, schema.name, folder)
    _UP.labels(schema.name).set_function(lambda: not watch.trouble())
    _IN_USE.labels(schema.name).set_function(lambda: pool.get_size() - pool.get_idle_size())
    _SIZE.labels(schema.name).set(settings.database_pool_size)
    try:
        async with running(watch.run()):
            yield Database(pool, watch, settings, schema.name)
    finally:
        pool.terminate()


async def _keep_session(_: object) -> None:
    """Replaces the pool's reset, a round trip to undo session state that we never set."""


def _bounded(begin: str, seconds: float) -> str:
    """The server keeps the deadline too, so that a frozen replica cannot sit on its locks."""
    limit = int(seconds * 1000)
    return (
        f"{begin}; SET LOCAL statement_timeout = {limit}; "
        f"SET LOCAL idle_in_transaction_session_timeout = {limit}"
    )


def _unavailable(cause: str) -> DatabaseUnavailable:
    return DatabaseUnavailable(f"{cause}; nothing was written")


def _closed(sql: Connection) -> bool:
    try:
        return sql.is_closed()
    except asyncpg.InterfaceError:  # The pool has already taken a closed connection back.
        return True


def _drop(sql: Connection) -> None:
    if not _closed(sql):
        sql.terminate()


def _explained(error: Exception) -> Exception:
    if isinstance(
        error, asyncpg.CharacterNotInRepertoireError | asyncpg.UntranslatableCharacterError
    ):
        return InvalidField("request", "holds a NUL character, which cannot be stored")
    if isinstance(error, asyncpg.TransactionRollbackError):
        return DatabaseUnavailable("the write collided with another and was undone; repeat it")
    return error
