"""Keeps work on long texts and large requests from stalling the other calls of a replica."""

import asyncio
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from google.protobuf.message import Message

from trueloom.runtime.shares import Shares

T = TypeVar("T")
Item = TypeVar("Item")

# Less than this is done in a few milliseconds, and not worth the trip to a thread.
_LONG_CHARACTERS = 16 * 1024
# Reading a request costs far less a byte, and an ordinary report is under this.
_LARGE_REQUEST_BYTES = 128 * 1024
# The work is Python, so each further thread would only take turns away from the event loop.
_thread = ThreadPoolExecutor(1, "heavy-work")
_turns = Shares(1)


def put_the_loop_first() -> None:
    """Has a busy thread give the interpreter's lock back after 0.1 ms, and not Python's 5 ms.

    The loop waits for that lock after every read and write, which is dozens of times in one call.
    """
    sys.setswitchinterval(0.0001)


async def off_loop(characters: int, work: Callable[[], T]) -> T:
    """Does `work` on that much text, in a thread if it is long."""
    if characters < _LONG_CHARACTERS:
        return work()
    async with _turns:
        return await asyncio.get_running_loop().run_in_executor(_thread, work)


async def read_off_loop(request: Message, read: Callable[[], T]) -> T:
    """Calls `read`, which translates `request`, in a thread if that is large."""
    size = request.ByteSize()
    return read() if size < _LARGE_REQUEST_BYTES else await off_loop(size, read)


async def map_off_loop(
    work: Callable[[Item], T], items: Iterable[Item], characters: Callable[[Item], int]
) -> list[T]:
    """Goes a few items at a time, so that a batch shares the thread with other calls."""
    results: list[T] = []
    waiting: list[Item] = []
    size = 0
    for item in items:
        waiting.append(item)
        size += characters(item)
        if size >= _LONG_CHARACTERS:
            results += await off_loop(size, partial(list, map(work, waiting)))
            waiting, size = [], 0
    return [*results, *map(work, waiting)]
