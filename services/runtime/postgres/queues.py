"""Lines up the calls that need one row, so that they wait here and not each on a connection."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from trueloom.runtime.errors import Overloaded


class RowQueues:
    """Only saves connections. Between replicas, the row's own lock still keeps the order."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def turn_at(self, kind: str, tenant: str, row_id: str) -> AsyncIterator[None]:
        lock = self._locks.setdefault((kind, tenant, row_id), asyncio.Lock())
        try:
            async with asyncio.timeout(self._timeout):
                await lock.acquire()
        except TimeoutError:
            raise Overloaded(f"too many calls wait for this {kind}; try again soon") from None
        try:
            yield
        finally:
            lock.release()
