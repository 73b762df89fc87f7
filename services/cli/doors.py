"""Wires the HTTP apps to the services behind them, and serves them on one port.

An app's `service` module has `PREFIX`, the start of its paths, and `open_app(inside, keyring)`, an
async context manager that yields it. `inside` is a plaintext socket of this same process with all
four services on it, or None to find them by the settings.
"""

from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

from trueloom.runtime.serving import ServerSettings
from trueloom.runtime.tls import TlsSettings

if TYPE_CHECKING:
    from trueloom.runtime.http import HttpServer

DEFAULT_PORT = 7448
NAMES = ("proxy", "console")


def bind(settings: ServerSettings, port: int) -> "HttpServer":
    from trueloom.runtime.http import HttpServer  # A process with no HTTP port does not load it.

    return HttpServer(settings, TlsSettings(), port)


@asynccontextmanager
async def serving(
    server: "HttpServer",
    names: Collection[str],
    inside: str | None,
    *,
    probes_port: int | None = None,
    upstream: str | None = None,
    grpc_address: str = "",
) -> AsyncIterator[None]:
    from trueloom.runtime.http import Site

    flags: dict[str, list[Any]] = {"proxy": [upstream], "console": [grpc_address]}
    async with AsyncExitStack() as stack:
        sites = []
        for name in names:
            module = import_module(f"trueloom.{name}.service")
            opening = module.open_app(inside, server.keyring, *flags.get(name, ()))
            sites.append(Site(name, module.PREFIX, await stack.enter_async_context(opening)))
        async with server.serving(sites, probes_port):
            yield
