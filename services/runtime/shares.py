"""Keeps one tenant from taking all of what tenants share: seats, connections, the embedder.

There is one rule. A tenant may hold at most twice what it leaves free, so alone it gets two
thirds, a second busy tenant two thirds of the rest, and so on. Its first place needs only to be
free. With a single tenant there is nobody to leave room for, and the rule is off.
"""

import asyncio
from collections import Counter, deque
from contextvars import ContextVar

# The tenant whose share the current call uses. None if it is the only one, and outside a call.
competing_tenant: ContextVar[str | None] = ContextVar("competing_tenant", default=None)


class Shares:
    """A number of places. `async with` waits for one, and `try_take` does not."""

    def __init__(self, places: int) -> None:
        self.free = places
        self._held: Counter[str | None] = Counter()
        self._waiting: dict[str | None, deque[asyncio.Future[None]]] = {}

    def try_take(self, tenant: str | None) -> bool:
        if allowed := self._allows(tenant):
            self.free -= 1
            self._held[tenant] += 1
        return allowed

    def give_back(self, tenant: str | None) -> None:
        self.free += 1
        self._held[tenant] -= 1
        self._hand_out()

    async def take(self, tenant: str | None) -> None:
        if self.try_take(tenant):
            return
        granted = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(tenant, deque()).append(granted)
        try:
            await granted
        except asyncio.CancelledError:
            if not granted.cancelled():
                self.give_back(tenant)
            raise

    async def __aenter__(self) -> None:
        await self.take(competing_tenant.get())

    async def __aexit__(self, *_: object) -> None:
        self.give_back(competing_tenant.get())

    def _allows(self, tenant: str | None) -> bool:
        held = self._held[tenant]
        if tenant is None or not held:
            return self.free > 0
        return held + 1 <= 2 * (self.free - 1)

    def _hand_out(self) -> None:
        """Serves whoever holds least. Among equals, the one just served goes to the back."""
        while allowed := [tenant for tenant in self._waiting if self._allows(tenant)]:
            tenant = min(allowed, key=self._held.__getitem__)
            queue = self._waiting.pop(tenant)
            granted = queue.popleft()
            if queue:
                self._waiting[tenant] = queue
            if not granted.cancelled():
                self.try_take(tenant)
                granted.set_result(None)
