"""A reply as its caller reads it."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import aclosing
from typing import Any

from trueloom.client.events import Emit, Event, Skipped
from trueloom.gate.v1.verdict_pb2 import Verdict

# How far the work may run ahead of a slow reader before it waits, and the gate with it.
_UNREAD_EVENTS = 256


class Reply:
    """Iterate over it for the text to show, or over `events()` for that and all else.

    Nothing happens until then. Leaving the loop early stops the model and abandons the turn.
    """

    def __init__(self, work: Callable[[Emit], Coroutine[Any, Any, object]]) -> None:
        self.verdicts: list[Verdict] = []
        """One for each attempt so far, a retry's included."""
        self.skipped: list[Skipped] = []
        """What the turn has had to go without."""
        self._work = work
        self._shown: list[str] = []
        self._begun = False

    @property
    def text(self) -> str:
        """All the text so far."""
        return "".join(self._shown)

    async def __aiter__(self) -> AsyncGenerator[str, None]:
        async with aclosing(self.events()) as events:
            async for event in events:
                if isinstance(event, str):
                    yield event

    async def events(self) -> AsyncGenerator[Event, None]:
        if self._begun:
            raise RuntimeError("a reply can be read only once; `text` has what it said")
        self._begun = True
        unread: asyncio.Queue[Event | None] = asyncio.Queue()

        async def emit(event: Event) -> None:
            unread.put_nowait(event)
            if unread.qsize() >= _UNREAD_EVENTS:
                await unread.join()

        # A task of its own, so that leases and tools do not depend on the reader's pace.
        work = asyncio.create_task(self._work(emit))
        work.add_done_callback(lambda _: unread.put_nowait(None))
        try:
            while (event := await unread.get()) is not None:
                unread.task_done()
                self._note(event)
                yield event
            work.result()
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)

    def _note(self, event: Event) -> None:
        if isinstance(event, str):
            self._shown.append(event)
        elif isinstance(event, Verdict):
            self.verdicts.append(event)
        elif isinstance(event, Skipped):
            self.skipped.append(event)
