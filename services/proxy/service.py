"""How a process opens the proxy."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette

from trueloom.runtime.keys import Keyring

PREFIX = "/v1/"


@asynccontextmanager
async def open_app(
    inside: str | None, keyring: Keyring, upstream: str | None = None
) -> AsyncIterator[Starlette]:
    yield Starlette()
