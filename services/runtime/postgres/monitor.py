"""One connection outside the pool that tells whether PostgreSQL is well, and hears NOTIFY."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import structlog
from asyncpg import DiskFullError

from trueloom.runtime.postgres import disk
from trueloom.runtime.postgres.connecting import DatabaseSettings, connect
from trueloom.runtime.postgres.schema import Connection

log = structlog.get_logger()

NOT_ANSWERING = "PostgreSQL is not answering"


class Monitor:
    """Being outside the pool, it does not take a busy database for a dead one."""

    def __init__(self, settings: DatabaseSettings, schema_name: str, folder: Path | None) -> None:
        """`folder` is the server's own, if that is on this machine."""
        self.reachable = True
        self._disk_full = False
        self._settings, self._schema_name, self._folder = settings, schema_name, folder
        self._listeners: dict[str, Callable[[str], None]] = {}
        self._deadlines: set[asyncio.Timeout] = set()

    def why_not_ready(self) -> str:
        """Why writes cannot succeed now, or nothing."""
        if self._disk_full:
            return disk.DISK_FULL
        return "" if self.reachable else NOT_ANSWERING

    def explain(self, error: BaseException) -> str:
        """The cause of a failed query or connection. A full disk stays so until it has room."""
        if isinstance(error, DiskFullError) or disk.too_full_to_start(self._folder):
            self._mark_disk(full=True)
        return self.why_not_ready() or NOT_ANSWERING

    def listen(self, channel: str, on_payload: Callable[[str], None]) -> None:
        # Through a pooler, LISTEN would stick to a server connection that other clients then get.
        if self._settings.database_statement_cache:
            self._listeners[channel] = on_payload

    @contextmanager
    def guarding(self, deadline: asyncio.Timeout) -> Iterator[None]:
        """Ends a long deadline early if PostgreSQL falls silent, so that no import waits it out."""
        self._deadlines.add(deadline)
        try:
            yield
        finally:
            self._deadlines.discard(deadline)

    async def run(self) -> None:
        while True:
            try:
                sql = await connect(self._settings)
            except Exception as error:
                self.explain(error)
                self._mark(reachable=False, cause=type(error).__name__)
                # A refusal, as for too many connections, is an answer: open ones may be fine.
                if isinstance(error, TimeoutError):
                    self._expire_deadlines()
            else:
                await self._ping_until_lost(sql)
            await asyncio.sleep(0.2)

    async def _ping_until_lost(self, sql: Connection) -> None:
        heard: set[str] = set()
        try:
            while True:
                async with asyncio.timeout(self._settings.database_timeout_seconds):
                    await sql.execute("SELECT 1")
                    for channel in self._listeners.keys() - heard:
                        await sql.add_listener(channel, self._notified)
                        heard.add(channel)
                    await self._look_for_room(sql)
                self._mark(reachable=True)
                await asyncio.sleep(0.5)
        except TimeoutError:
            self._mark(reachable=False, cause="TimeoutError")
        except Exception:
            # One dropped connection proves nothing. The attempt to make another will tell.
            return
        finally:
            sql.terminate()

    async def _look_for_room(self, sql: Connection) -> None:
        if disk.too_full_to_write(self._folder):
            self._mark_disk(full=True)
        elif self._disk_full:
            self._mark_disk(full=await disk.refuses_writes(sql))

    def _mark_disk(self, *, full: bool) -> None:
        if full and not self._disk_full:
            log.error("database disk is full", schema=self._schema_name)
        elif self._disk_full and not full:
            log.info("database disk has room again", schema=self._schema_name)
        self._disk_full = full

    def _expire_deadlines(self) -> None:
        for deadline in self._deadlines:
            if not deadline.expired():
                deadline.reschedule(0)

    def _notified(self, _: object, __: int, channel: str, payload: object) -> None:
        self._listeners[channel](str(payload))

    def _mark(self, *, reachable: bool, cause: str = "") -> None:
        if reachable and not self.reachable:
            log.info("database is back", schema=self._schema_name)
        elif self.reachable and not reachable:
            log.error("database is unreachable", schema=self._schema_name, cause=cause)
        self.reachable = reachable
