"""Counts the calls under way, and turns away the one too many."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from trueloom.runtime.errors import Overloaded
from trueloom.runtime.shares import Shares, competing_tenant

Method = TypeVar("Method", bound=Callable[..., Any])


def long_poll(method: Method) -> Method:
    """Marks a unary RPC that mostly waits, so that it takes no seat from the calls that work."""
    method.__dict__["long_poll"] = True
    return method


class Seats:
    def __init__(self, most: int, what: str) -> None:
        self._most, self._what, self._shares = most, what, Shares(most)
        self.empty = asyncio.Event()
        self.empty.set()

    def __enter__(self) -> None:
        if not self._shares.try_take(competing_tenant.get()):
            who = "this tenant has its share of" if self._shares.free else "this replica has"
            raise Overloaded(f"{who} {self._most:,} {self._what} open; try again soon")
        self.empty.clear()

    def __exit__(self, *_: object) -> None:
        self._shares.give_back(competing_tenant.get())
        if self._shares.free == self._most:
            self.empty.set()
