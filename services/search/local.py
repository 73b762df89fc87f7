"""The embedder that runs in this process, off the event loop."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import structlog

from trueloom.search.embedder import EmbedderUnavailable, Vectors
from trueloom.search.encoder import Encoder, ModelFiles

_log = structlog.get_logger()

# A call with more texts than this is an import, and is worked off in slices of this size.
_SLICE = 8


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
        self._queries = ThreadPoolExecutor(threads, "embed-query")
        self._imports = ThreadPoolExecutor(max(1, threads - 1), "embed-import")
        self._failed_at = 0.0
        self._loading = self._start_loading()

    async def wait_until_loaded(self, timeout: float) -> None:
        """Returns when the model has loaded or failed to, or has been loading for `timeout`."""
        left = max(0.0, self._started_at + timeout - time.monotonic())
        with contextlib.suppress(TimeoutError, EmbedderUnavailable):
            await asyncio.wait_for(asyncio.wrap_future(self._loading), left)

    async def embed(self, texts: Sequence[str]) -> Vectors:
        encoder = self._encoder()
        if not texts:
            return np.empty((0, 0), dtype=np.float32)
        run = asyncio.get_running_loop().run_in_executor
        if len(texts) <= _SLICE:
            return await run(self._queries, _encode, encoder, texts)
        slices = (texts[start : start + _SLICE] for start in range(0, len(texts), _SLICE))
        return np.concatenate(
            await asyncio.gather(*(run(self._imports, _encode, encoder, part) for part in slices))
        )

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
