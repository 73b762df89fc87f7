"""Opens whatever a model call returns as one kind of stream."""

import asyncio
import inspect
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Iterable,
    Mapping,
    Sequence,
)
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    aclosing,
    asynccontextmanager,
)
from typing import Any

from trueloom.formats.streams.pieces import cut_short, not_a_stream

Source = (
    AsyncIterable[object]
    | Iterable[object]
    | Awaitable[Any]
    | AbstractAsyncContextManager[Any]
    | AbstractContextManager[Any]
)

_END = object()


@asynccontextmanager
async def opened(source: Source) -> AsyncIterator[AsyncIterable[object]]:
    """The source's chunks. Leaving the block closes it, so that the provider stops writing."""
    async with AsyncExitStack() as stack:
        stream: Any = await source if inspect.isawaitable(source) else source
        if isinstance(stream, AbstractAsyncContextManager):
            stream = await stack.enter_async_context(stream)
        elif isinstance(stream, AbstractContextManager):
            stack.push(stream)
            stream = await asyncio.to_thread(stream.__enter__)
        is_an_sdks = type(stream).__module__.partition(".")[0] in ("openai", "anthropic")
        if not isinstance(stream, AsyncIterable):
            stream = _awaited(stream)
        if inspect.isasyncgen(stream):
            await stack.enter_async_context(aclosing(stream))
        if is_an_sdks:
            stream = await stack.enter_async_context(aclosing(_not_empty(stream)))
        yield stream


def cancelled_from_within() -> bool:
    """Whether the CancelledError at hand came from something awaited, and not for this task."""
    task = asyncio.current_task()
    return task is not None and not task.cancelling()


async def _not_empty(stream: AsyncIterable[object]) -> AsyncGenerator[object, None]:
    """An SDK takes a body that was cut before its first event for a stream that has ended."""
    chunk = _END
    async for chunk in stream:
        yield chunk
    if chunk is _END:
        raise cut_short()


async def _awaited(stream: object) -> AsyncIterator[object]:
    # A whole response is iterable too, over its fields.
    is_record = isinstance(stream, Mapping) or hasattr(stream, "model_dump")
    if is_record or not isinstance(stream, Iterable):
        raise not_a_stream(stream)
    if isinstance(stream, str | bytes):
        stream = [stream]
    if isinstance(stream, Sequence):
        for chunk in stream:
            yield chunk
        return
    chunks = iter(stream)  # A blocking SDK's stream, which must not stop the event loop.
    while (chunk := await asyncio.to_thread(next, chunks, _END)) is not _END:
        yield chunk
