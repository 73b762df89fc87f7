"""Writes the lane log a moment behind the turns, so that no turn waits for a commit."""

import asyncio
from collections import defaultdict

import structlog

from trueloom.runtime.errors import Refusal
from trueloom.runtime.postgres.database import Database
from trueloom.tailor import metrics
from trueloom.tailor.store import fits, tenants

_log = structlog.get_logger()

_LINGER_SECONDS = 0.025
_RETRY_SECONDS = 0.5
_MOST_WAITING = 10_000


class LaneLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: dict[str, list[fits.Entry]] = defaultdict(list)
        self._writing: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._wanted = asyncio.Event()

    def add(self, entry: fits.Entry) -> None:
        waiting = self._waiting[entry.tenant]
        if len(waiting) < _MOST_WAITING:
            waiting.append(entry)
            self._wanted.set()
        else:
            metrics.LOG_DROPPED.inc()

    async def flush(self, tenant: str) -> None:
        """Returns once all that was added for the tenant has been committed."""
        async with self._writing[tenant]:
            waiting = self._waiting[tenant]
            if batch := waiting.copy():
                async with self._database.transaction("tailor.log_turns") as sql:
                    await tenants.hold_off_erasure(sql, tenant)
                    await fits.append(sql, batch)
                del waiting[: len(batch)]

    async def flush_all(self) -> bool:
        """False if some rows must wait for the database."""
        flushed = True
        for tenant in [tenant for tenant, waiting in self._waiting.items() if waiting]:
            try:
                await self.flush(tenant)
            except Refusal:
                flushed = False
            except Exception:
                # A row that can never be written must not hold up those behind it.
                _log.exception("lane log rows dropped")
                metrics.LOG_DROPPED.inc(len(self._waiting.pop(tenant)))
        return flushed

    async def run(self) -> None:
        while True:
            await self._wanted.wait()
            await asyncio.sleep(_LINGER_SECONDS)
            self._wanted.clear()
            if not await self.flush_all():
                self._wanted.set()
                await asyncio.sleep(_RETRY_SECONDS)
