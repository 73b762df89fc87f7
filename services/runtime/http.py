"""Serves a process's HTTP apps on one port, with probes, metrics and spans, and drains them."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

import structlog
import uvicorn
from opentelemetry import propagate, trace
from prometheus_client import Counter, Gauge
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trueloom.runtime.background import every
from trueloom.runtime.errors import StartupError, cannot_listen
from trueloom.runtime.serving import ServerSettings, open_keyring
from trueloom.runtime.tls import TlsSettings
from trueloom.runtime.tracing import span

log = structlog.get_logger()

_REQUESTS = Counter("trueloom_http_requests", "HTTP requests ended, by status.", ("app", "code"))
_OPEN = Gauge("trueloom_http_open_requests", "HTTP requests under way.", ("app",))

# Balancers keep an idle connection for 60 seconds, and must be the first to close it.
_KEEP_ALIVE_SECONDS = 75
_CALLER_LEFT = 499


@dataclass(frozen=True, slots=True)
class Site:
    name: str
    prefix: str
    """A request goes to the site with the longest prefix of its path, which is left whole."""
    app: ASGIApp


class HttpServer:
    """Binds when made, so that a taken port is reported before anything slow is started."""

    def __init__(self, settings: ServerSettings, tls: TlsSettings, port: int) -> None:
        self.keyring = open_keyring(settings)
        self._settings, self._tls = settings, tls
        self._context = tls.server_context()
        self._socket = _bind(settings.host, port)
        self._ready = True
        self.port: int = self._socket.getsockname()[1]
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        self.url = f"{'https' if self._context else 'http'}://{host}:{self.port}"

    @asynccontextmanager
    async def serving(
        self, sites: Sequence[Site], probes_port: int | None = None
    ) -> AsyncIterator[None]:
        """Serves for the length of the block. Leaving it fails readiness, drains, then stops."""
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(every(2, self._reload))
            if probes_port:
                plain = _bind(self._settings.host, probes_port)
                await stack.enter_async_context(self._running([], plain, None))
            await stack.enter_async_context(self._running(sites, self._socket, self._context))
            yield
            self._ready = False
            log.info("draining", port=self.port)
            await asyncio.sleep(self._settings.drain_delay_seconds)

    @asynccontextmanager
    async def _running(
        self, sites: Sequence[Site], listener: socket.socket, context: ssl.SSLContext | None
    ) -> AsyncIterator[None]:
        sites = sorted(sites, key=lambda site: -len(site.prefix))

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            site = next((site for site in sites if scope["path"].startswith(site.prefix)), None)
            if site and scope["path"] not in ("/healthz", "/readyz"):
                await _observed(site, scope, receive, send)
            else:
                await self._probe(scope["path"])(scope, receive, send)

        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=round(self._settings.drain_timeout_seconds),
            ssl_context_factory=(lambda *_: context) if context else None,
        )
        # `Server.serve` would take over the process's signals, so its steps are taken here.
        config.load()
        server = uvicorn.Server(config)
        server.lifespan = config.lifespan_class(config)
        await server.startup([listener])
        try:
            yield
        finally:
            await server.shutdown([listener])
            await asyncio.gather(*server.server_state.tasks, return_exceptions=True)

    def _probe(self, path: str) -> PlainTextResponse:
        if path == "/healthz" or (path == "/readyz" and self._ready):
            return PlainTextResponse("ok")
        if path == "/readyz":
            return PlainTextResponse("draining", 503)
        return PlainTextResponse("Not Found", 404)

    async def _reload(self) -> None:
        await self.keyring.reload()
        if self._context:
            with suppress(StartupError):  # Halfway through a renewal, the last good pair stays.
                self._tls.load_into(self._context)


async def _observed(site: Site, scope: Scope, receive: Receive, send: Send) -> None:
    """Paths and queries may hold a user's text, so neither is recorded."""
    status = _CALLER_LEFT

    async def watch(message: Message) -> None:
        nonlocal status
        status = message.get("status", status)
        await send(message)

    headers = Headers(scope=scope)
    parent = propagate.extract(headers) if "traceparent" in headers else None
    name = f"{scope['method']} {site.name}"
    with (
        span(name, context=parent, kind=trace.SpanKind.SERVER) as current,
        _OPEN.labels(site.name).track_inprogress(),
    ):
        try:
            await site.app(scope, receive, watch)
        finally:
            _REQUESTS.labels(site.name, status).inc()
            current.set_attribute("http.request.method", scope["method"])
            current.set_attribute("http.response.status_code", status)
            if status >= 500:
                current.set_status(trace.StatusCode.ERROR)


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise cannot_listen(f"{host}:{port}", error, "--http-port") from None
