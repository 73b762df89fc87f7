"""The embedder that runs in this process, off the event loop."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import structlog

from trueloom.runtime.shares import Shares
from trueloom.search.embedder import EmbedderUnavailable, Vectors
from trueloom.search.encoder import Encoder, ModelFiles

_log = structlog.get_logger()

# A call with more texts than this is an import, and is worked off in slices of this size.
_SLICE = 8
_NOTICE_SECONDS = 5.0


class _Threads:
    """Threads that tenants share fairly, where an executor alone would serve first come."""

    def __init__(self, count: int, name: str) -> None:
        self.count = count
        self._shares, self._executor = Shares(count), ThreadPoolExecutor(count, name)

    async def encode(self, encoder: Encoder, texts: Sequence[str]) -> Vectors:
        async with self._shares:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._executor, _encode, encoder, texts)


class LocalEmbedder:
    """Loads in the background, and is unavailable until it has. A failed load is tried again.

    Queries and imports have threads of their own, so a query never queues behind an import.
    """

    outside = False

    def __init__(
        self,
        identity: str,
        find_files: Callable[[], ModelFiles],
        *,
        threads: int = 2,
        retry_seconds: float = 30.0,
    ) -> None:
        self.identity = identity
        self._find_files = find_files
        self._retry_seconds = retry_seconds
        self._queries = _Threads(threads, "embed-query")
        self._imports = _Threads(max(1, threads - 1), "embed-import")
        self._failed_at = 0.0
        self._loading = self._start_loading()

    async def wait_until_loaded(self, timeout: float) -> None:
        """Returns when the model has loaded or failed to, or has been loading for `timeout`."""
        loaded = asyncio.wrap_future(self._loading)
        loaded.add_done_callback(asyncio.Future.exception)  # `_load` has logged any failure.
        while (left := self._started_at + timeout - time.monotonic()) > 0:
            if (await asyncio.wait([loaded], timeout=min(left, _NOTICE_SECONDS)))[0]:
                return
            _log.warning(
                "the embedder's model is still loading; until it has, search is by words alone",
                model=self.identity,
                starting_within_seconds=max(0, round(left - _NOTICE_SECONDS)),
            )

    async def embed(self, texts: Sequence[str]) -> Vectors:
        encoder = self._encoder()
        if not texts:
            return np.empty((0, 0), dtype=np.float32)
        if len(texts) <= _SLICE:
            return await self._queries.encode(encoder, texts)
        # Only as many slices wait as can run, so that imports take turns.
        parts = [texts[start : start + _SLICE] for start in range(0, len(texts), _SLICE)]
        vectors: list[Vectors] = []
        for first in range(0, len(parts), self._imports.count):
            next_parts = parts[first : first + self._imports.count]
            vectors += await asyncio.gather(*(self._imports.encode(encoder, p) for p in next_parts))
        return np.concatenate(vectors)

    def _encoder(self) -> Encoder:
        loading = self._loading
        if not loading.done():
            raise EmbedderUnavailable(f"the model {self.identity} is still loading")
        failure = loading.exception()
        if failure is None:
            return loading.result()
        if time.monotonic() - self._failed_at >= self._retry_seconds:
            self._loading = self._start_loading()
        raise EmbedderUnavailable(str(failure))

    def _start_loading(self) -> Future[Encoder]:
        self._started_at = time.monotonic()
        loading: Future[Encoder] = Future()
        loading.set_running_or_notify_cancel()  # A waiter that gives up must not cancel the load.
        # A daemon, so that a download which hangs cannot keep the process from exiting.
        threading.Thread(target=self._load, args=(loading,), name="embed-load", daemon=True).start()
        return loading

    def _load(self, loading: Future[Encoder]) -> None:
        try:
            loading.set_result(Encoder(self._find_files()))
        except Exception as error:  # The hub, the tokenizer and the runtime share no base class.
            _log.warning("embedder_not_loaded", model=self.identity, cause=str(error))
            self._failed_at = time.monotonic()
            cause = f"the model {self.identity} could not be loaded ({type(error).__name__})"
            loading.set_exception(EmbedderUnavailable(cause))


def _encode(encoder: Encoder, texts: Sequence[str]) -> Vectors:
    return np.array([encoder.encode(text) for text in texts], dtype=np.float32)
