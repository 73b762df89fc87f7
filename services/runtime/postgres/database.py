"""A service's database. Every use has a deadline and a span, and a failure says what is known.

Nothing here depends on session state, so it works through a transaction pooler.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

import asyncpg
from opentelemetry.trace import SpanKind
from prometheus_client import Gauge

from trueloom.runtime.background import running
from trueloom.runtime.errors import DatabaseUnavailable, InvalidField, OutcomeUnknown
from trueloom.runtime.postgres.connecting import (
    CONNECTION_ERRORS,
    DatabaseSettings,
    connected,
)
from trueloom.runtime.postgres.monitor import Monitor
from trueloom.runtime.postgres.pool import Pool, open_pool, unavailable
from trueloom.runtime.postgres.queues import RowQueues
from trueloom.runtime.postgres.schema import Connection, Schema, require_current
from trueloom.runtime.tracing import child_span

_UP = Gauge("trueloom_database_up", "1 while PostgreSQL answers and has room.", ["schema"])
_MAYBE_WRITTEN = "the write was not confirmed, and it is safe to repeat the same request"


class Database:
    def __init__(self, pool: Pool, monitor: Monitor, timeout: float, schema: str) -> None:
        self._pool, self._monitor, self._timeout = pool, monitor, timeout
        self.queues = RowQueues(timeout)
        self._attributes = {"db.system.name": "postgresql", "db.namespace": schema}

    def why_not_ready(self) -> str:
        """Empty if it is ready."""
        return self._monitor.why_not_ready()

    def listen(self, channel: str, on_payload: Callable[[str], None]) -> None:
        """A hint only: notifications are lost over a reconnect or a pooler, so poll as well."""
        self._monitor.listen(channel, on_payload)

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
            async with self._pool.connection() as sql:
                in_doubt = writes and not begin
                try:
                    async with asyncio.timeout(timeout) as deadline:
                        with self._monitor.guarding(deadline):
                            if begin:
                                await sql.execute(_bounded(begin, timeout))
                            yield sql
                            if begin:
                                in_doubt = writes
                                await sql.execute("COMMIT")
                except Exception as error:
                    raise await self._recover(sql, error, in_doubt) from None
                except BaseException:
                    await self._roll_back(sql)
                    raise

    async def _recover(self, sql: Connection, error: Exception, in_doubt: bool) -> Exception:
        """Rolls back or drops the connection, and returns the error for the caller."""
        if not isinstance(error, CONNECTION_ERRORS) and not _closed(sql):
            await self._roll_back(sql)
            return _explained(error)
        _drop(sql)
        cause = self._monitor.explain(error)
        return OutcomeUnknown(f"{cause}; {_MAYBE_WRITTEN}") if in_doubt else unavailable(cause)

    async def _roll_back(self, sql: Connection) -> None:
        try:
            if sql.is_in_transaction():
                async with asyncio.timeout(self._timeout):
                    await sql.execute("ROLLBACK")
        except Exception:
            _drop(sql)


@asynccontextmanager
async def open_database(
    settings: DatabaseSettings, schema: Schema, folder: Path | None = None
) -> AsyncIterator[Database]:
    """`folder` is the private cluster's, whose disk can be looked at while the server is down."""
    async with connected(settings) as sql:
        await require_current(sql, schema)
    monitor = Monitor(settings, schema.name, folder)
    _UP.labels(schema.name).set_function(lambda: not monitor.why_not_ready())
    async with open_pool(settings, schema, monitor) as pool, running(monitor.run()):
        yield Database(pool, monitor, settings.database_timeout_seconds, schema.name)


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
