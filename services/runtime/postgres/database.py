"""A service's pool. Every use has a deadline and a span, and a failure says what is known.

Nothing here depends on session state, so it works through a transaction pooler.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, cast

import asyncpg
from opentelemetry.trace import SpanKind
from prometheus_client import Gauge

from trueloom.runtime.background import running
from trueloom.runtime.errors import DatabaseUnavailable, InvalidField, OutcomeUnknown, Overloaded
from trueloom.runtime.postgres.connecting import CONNECTION_ERRORS, DatabaseSettings, connected
from trueloom.runtime.postgres.schema import Connection, Schema, require_current
from trueloom.runtime.postgres.watch import Watch
from trueloom.runtime.tracing import child_span

_UP = Gauge("trueloom_database_up", "1 while PostgreSQL answers.", ["schema"])
_IN_USE = Gauge("trueloom_database_pool_in_use", "Pooled connections in use.", ["schema"])
_SIZE = Gauge("trueloom_database_pool_size", "The most connections a pool may hold.", ["schema"])

_NOTHING_WRITTEN = "PostgreSQL is not answering; nothing was written"
_MAYBE_WRITTEN = "PostgreSQL did not confirm the write; it is safe to repeat the same request"


class Database:
    def __init__(
        self, pool: "asyncpg.Pool[asyncpg.Record]", watch: Watch, timeout: float, schema: str
    ) -> None:
        self._pool, self._watch, self._timeout = pool, watch, timeout
        self._attributes = {"db.system.name": "postgresql", "db.namespace": schema}

    def reachable(self) -> bool:
        return self._watch.reachable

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
            pooled = await self._acquire()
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
                if in_doubt:
                    raise OutcomeUnknown(_MAYBE_WRITTEN) from None
                raise DatabaseUnavailable(_NOTHING_WRITTEN) from None
            except BaseException:
                await self._roll_back(sql)
                raise
            finally:
                await self._release(pooled)

    async def _acquire(self) -> Any:
        if not self._watch.reachable:
            raise DatabaseUnavailable(_NOTHING_WRITTEN)
        try:
            return await self._pool.acquire(timeout=self._timeout)
        except (*CONNECTION_ERRORS, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            full = self._pool.get_size() == self._pool.get_max_size()
            if isinstance(error, TimeoutError) and full and self._watch.reachable:
                raise Overloaded("every database connection is busy; try again soon") from None
            raise DatabaseUnavailable(_NOTHING_WRITTEN) from None

    async def _roll_back(self, sql: Connection) -> None:
        try:
            if sql.is_in_transaction():
                async with asyncio.timeout(self._timeout):
                    await sql.execute("ROLLBACK")
        except Exception:
            _drop(sql)

    async def _release(self, pooled: Any) -> None:
        try:
            await self._pool.release(pooled)
        except (*CONNECTION_ERRORS, asyncpg.InterfaceError):
            return  # The pool has dropped the connection, and the work's outcome stands.


@asynccontextmanager
async def open_database(settings: DatabaseSettings, schema: Schema) -> AsyncIterator[Database]:
    async with connected(settings) as sql:
        await require_current(sql, schema)
    pool = await asyncpg.create_pool(
        min_size=0,
        max_size=settings.database_pool_size,
        init=schema.on_connect,
        reset=_keep_session,
        **settings.connect_options(),
    )
    watch = Watch(settings, schema.name)
    _UP.labels(schema.name).set_function(lambda: watch.reachable)
    _IN_USE.labels(schema.name).set_function(lambda: pool.get_size() - pool.get_idle_size())
    _SIZE.labels(schema.name).set(settings.database_pool_size)
    try:
        async with running(watch.run()):
            yield Database(pool, watch, settings.database_timeout_seconds, schema.name)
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
