"""Work that a service repeats for as long as it runs."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

import structlog

from trueloom.runtime.errors import Refusal

log = structlog.get_logger()


@asynccontextmanager
async def running(work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Runs `work` beside the block, and cancels it at the end."""
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


def every(
    seconds: float, job: Callable[[], Awaitable[object]]
) -> AbstractAsyncContextManager[None]:
    """Runs `job` at once and then after each pause. A failure is logged, and the loop goes on."""

    async def loop() -> None:
        name = getattr(job, "__qualname__", "job")
        while True:
            try:
                await job()
            except Refusal as refusal:
                log.debug("job skipped", job=name, reason=refusal.reason)
            except Exception:
                log.exception("job failed", job=name)
            await asyncio.sleep(seconds)

    return running(loop())
