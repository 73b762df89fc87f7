"""The embedder behind an OpenAI-compatible `/embeddings` endpoint."""

import asyncio
from collections.abc import Sequence

import httpx
import numpy as np

from trueloom.runtime.shares import Shares
from trueloom.search.embedder import EmbedderUnavailable, Vectors, unit_length

# The smallest batch limit among common servers (Text Embeddings Inference).
_BATCH = 32
# As many as httpx has connections.
_REQUESTS_AT_ONCE = 100


class RemoteEmbedder:
    outside = True

    def __init__(self, http: httpx.AsyncClient, model: str, timeout: float) -> None:
        self.identity = f"endpoint:{model}"
        self._http = http
        self._model = model
        self._timeout = timeout
        self._shares = Shares(_REQUESTS_AT_ONCE)

    async def embed(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return np.empty((0, 0), dtype=np.float32)
        batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        return np.concatenate([await self._request(batch) for batch in batches])

    async def _request(self, texts: Sequence[str]) -> Vectors:
        # OpenAI refuses an empty input.
        body = {"model": self._model, "input": [text or " " for text in texts]}
        try:
            # httpx times each read, so only this bounds an answer that trickles in.
            async with asyncio.timeout(self._timeout), self._shares:
                response = await self._http.post("embeddings", json=body)
        except TimeoutError:
            raise EmbedderUnavailable("the embedding endpoint did not answer in time") from None
        except httpx.HTTPError:
            raise EmbedderUnavailable("the embedding endpoint cannot be reached") from None
        if not response.is_success:
            raise EmbedderUnavailable(f"the embedding endpoint answered {response.status_code}")
        return _read_vectors(response, expected=len(texts))


def _read_vectors(response: httpx.Response, expected: int) -> Vectors:
    try:
        rows = sorted(response.json()["data"], key=lambda row: row.get("index", 0))
        vectors = np.array([row["embedding"] for row in rows], dtype=np.float32)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise EmbedderUnavailable("the embedding endpoint's answer holds no vectors") from None
    if vectors.ndim != 2 or len(vectors) != expected or not vectors.size:
        raise EmbedderUnavailable("the embedding endpoint did not give one vector a text")
    if not np.isfinite(vectors).all():
        raise EmbedderUnavailable("the embedding endpoint gave a vector that is not finite")
    return unit_length(vectors)
