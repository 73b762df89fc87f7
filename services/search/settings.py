"""Which embedder to use, and how to open it."""

import functools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Self

import httpx
from pydantic import Field, HttpUrl, SecretStr, model_validator

from trueloom.runtime.settings import Settings
from trueloom.search.embedder import Embedder
from trueloom.search.encoder import files_in, files_named
from trueloom.search.local import LocalEmbedder
from trueloom.search.remote import RemoteEmbedder

# Long enough for a first download on an ordinary line. After it the services start degraded.
_START_SECONDS = 45.0


class EmbedderSettings(Settings):
    embedder: str = "Xenova/all-MiniLM-L6-v2"
    """An ONNX model as a Hugging Face NAME or NAME@REVISION or a folder, or the endpoint's."""

    embedder_url: HttpUrl | None = None
    """An OpenAI-compatible base URL to embed with instead. It never sees a private turn's text."""

    embedder_api_key: SecretStr | None = None
    """The bearer key for that endpoint."""

    embedder_timeout_seconds: float = Field(default=10.0, gt=0)
    """How long one request to that endpoint may take. A turn can wait this long for it."""

    embedder_threads: int = Field(default=2, ge=1)
    """How many queries the local model embeds at once. More than the pod's cores only queues."""

    @property
    def folder(self) -> Path | None:
        """The model's folder, if `embedder` is a path and not a name."""
        path = Path(self.embedder).expanduser()
        is_path = path.is_absolute() or self.embedder.startswith(".") or path.is_dir()
        return path if is_path and not self.embedder_url else None

    @model_validator(mode="after")
    def _folder_holds_a_model(self) -> Self:
        if self.folder:
            try:
                files_in(self.folder)
            except FileNotFoundError as error:
                raise ValueError(f"TRUELOOM_EMBEDDER: {error}") from None
        return self


@asynccontextmanager
async def open_embedder(settings: EmbedderSettings) -> AsyncIterator[Embedder]:
    """Yields an embedder even if its model could not be had: `embed` then raises until it can."""
    if settings.embedder_url is None:
        local = _local(settings.embedder, settings.folder, settings.embedder_threads)
        await local.wait_until_loaded(_START_SECONDS)
        yield local
        return
    key = settings.embedder_api_key
    headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
    url = str(settings.embedder_url)
    async with httpx.AsyncClient(base_url=url, headers=headers, timeout=None) as http:
        yield RemoteEmbedder(http, settings.embedder, settings.embedder_timeout_seconds)


@functools.cache
def _local(model: str, folder: Path | None, threads: int) -> LocalEmbedder:
    """One copy of a model for each process, however many services it serves."""
    if folder is None:
        return LocalEmbedder(model, lambda: files_named(model), threads=threads)
    # A folder is known by its weights, so it may move, and swapped weights are noticed.
    files = files_in(folder)
    return LocalEmbedder(f"sha256:{files.digest()}", lambda: files, threads=threads)
