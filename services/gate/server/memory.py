"""Bounds the text that a gate's open turns keep between them.

A turn that does not fit is refused, and its caller replays it to another gate. Cutting it to fit
would make its verdict depend on the load.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from trueloom.runtime.errors import Overloaded
from trueloom.runtime.shares import competing_tenant

_LARGE_TURN = 1024 * 1024


class Memory:
    """Large turns leave a quarter to small ones, and a tenant holds at most twice what is free."""

    def __init__(self, size: int) -> None:
        self._free = size
        self._kept_for_small = size // 4
        self._held: Counter[str | None] = Counter()

    @contextmanager
    def share(self) -> Iterator[Callable[[int], None]]:
        """For one turn, a function that takes more bytes or raises `Overloaded`."""
        tenant, mine = competing_tenant.get(), 0

        def take(size: int) -> None:
            nonlocal mine
            free = self._free - size
            crowds_turns = free < (self._kept_for_small if mine + size > _LARGE_TURN else 0)
            crowds_tenants = tenant is not None and self._held[tenant] + size > 2 * free
            if crowds_turns or crowds_tenants:
                raise Overloaded("this gate has no memory for the turn; replay it after a pause")
            self._free, mine = free, mine + size
            self._held[tenant] += size

        try:
            yield take
        finally:
            self._free += mine
            self._held[tenant] -= mine
