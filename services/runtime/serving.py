"""Serves a process's RPCs with health and reflection, and stops without dropping a stream."""

import asyncio
import ipaddress
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import grpc
import structlog
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from pydantic import Field, SecretStr

from trueloom.runtime.background import every
from trueloom.runtime.channels import DEFAULT_PORT, LARGEST_MESSAGE_BYTES
from trueloom.runtime.errors import StartupError, cannot_listen
from trueloom.runtime.health import Health
from trueloom.runtime.interceptor import Interceptor
from trueloom.runtime.keys import Keyring
from trueloom.runtime.settings import Settings
from trueloom.runtime.tls import TlsSettings

log = structlog.get_logger()


class ServerSettings(Settings):
    host: str = "127.0.0.1"
    """The address to bind. Any but loopback needs keys."""
    port: int = Field(DEFAULT_PORT, ge=0, le=65535)
    """The gRPC port. 0 picks a free one."""
    metrics_port: int = Field(9464, ge=0, le=65535)
    """The port of /metrics. 0 picks a free one."""
    http_port: int | None = Field(None, ge=0, le=65535)
    """The port of the proxy and the console. `up` opens none unless told; `serve` takes 7448."""
    health_port: int | None = Field(None, ge=1, le=65535)
    """A plaintext port for health checks alone, since Kubernetes' gRPC probes cannot speak TLS."""
    keys: SecretStr = SecretStr("")
    """Bearer keys as TENANT:ROLE:KEY, separated by commas. ROLE is backend or admin."""
    keys_file: Path | None = None
    """A file of such entries, one a line. It is read again every two seconds."""
    allow_no_keys: bool = False
    """Serve beyond loopback without keys, as behind a mesh that does its own checking."""
    max_calls: int = Field(512, ge=1)
    """Unary calls under way before more are shed. Too high, and they time out queuing."""
    max_streams: int = Field(4096, ge=1)
    """Open streams before more are shed, and as many long polls. Each takes memory."""
    max_connection_age_seconds: float = Field(300, gt=0)
    """When a client is asked to reconnect, and so finds new pods. Open streams are not cut."""
    drain_delay_seconds: float = Field(0, ge=0)
    """On SIGTERM, how long to keep taking calls while unready, so that balancers notice first."""
    drain_timeout_seconds: float = Field(120, ge=0)
    """On SIGTERM, how long open calls then get to finish."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least severe level that is logged."""


@dataclass(frozen=True, slots=True)
class Service:
    descriptor: ServiceDescriptor
    servicer: object
    why_not_ready: Callable[[], str] = lambda: ""
    """Empty if it is ready."""


class Server:
    """Binds when made, so that a taken port is reported before anything slow is started."""

    def __init__(self, settings: ServerSettings, tls: TlsSettings) -> None:
        self._settings = settings
        self._keyring = open_keyring(settings)
        self._health = Health()
        self._server = self._new_server()
        self.port = _bind(self._server, settings.host, settings.port, tls.server_credentials())

    @asynccontextmanager
    async def serving(self, services: Sequence[Service]) -> AsyncIterator[None]:
        """Serves for the length of the block. Leaving it fails readiness, drains, then stops."""
        names = [service.descriptor.full_name for service in services]
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection([*names, health.SERVICE_NAME], self._server)
        await self._health.publish({"liveness": ""})
        await self._publish_readiness(services)
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(every(2, self._keyring.reload))
            if self._settings.health_port:
                await stack.enter_async_context(self._serving_probes(self._settings.health_port))
            await stack.enter_async_context(self._running(self._server, services))
            async with every(0.2, lambda: self._publish_readiness(services)):
                yield
            await self._health.publish(dict.fromkeys(("", *names), "draining"))
            log.info("draining")
            await asyncio.sleep(self._settings.drain_delay_seconds)

    @asynccontextmanager
    async def serving_inside(self, services: Sequence[Service], path: Path) -> AsyncIterator[str]:
        """Serves on a Unix socket too, which stays open to this process while the port drains."""
        server, address = self._new_server(), f"unix:{path}"
        server.add_insecure_port(address)
        async with self._running(server, services):
            yield address

    @asynccontextmanager
    async def _running(
        self, server: grpc.aio.Server, services: Sequence[Service]
    ) -> AsyncIterator[None]:
        settings = self._settings
        interceptor = Interceptor(self._keyring, settings.max_calls, settings.max_streams)
        server.add_generic_rpc_handlers(
            [interceptor.wrap(service.descriptor, service.servicer) for service in services]
        )
        await server.start()
        try:
            yield
        finally:
            # A health watch never ends by itself, so only our own handlers are waited for.
            stopping = asyncio.create_task(server.stop(settings.drain_timeout_seconds))
            await asyncio.wait([stopping], timeout=1)
            await interceptor.unwound()
            await asyncio.wait([stopping], timeout=1)
            await server.stop(0)
            await stopping

    @asynccontextmanager
    async def _serving_probes(self, port: int) -> AsyncIterator[None]:
        server = self._new_server()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        _bind(server, self._settings.host, port, None)
        await server.start()
        try:
            yield
        finally:
            await server.stop(0)

    async def _publish_readiness(self, services: Sequence[Service]) -> None:
        causes = {service.descriptor.full_name: service.why_not_ready() for service in services}
        await self._health.publish(causes | {"": next(filter(None, causes.values()), "")})

    def _new_server(self) -> grpc.aio.Server:
        age_ms = int(self._settings.max_connection_age_seconds * 1000)
        return grpc.aio.server(
            options=[
                # Left on, a second server would silently share the port.
                ("grpc.so_reuseport", 0),
                ("grpc.max_receive_message_length", LARGEST_MESSAGE_BYTES),
                ("grpc.max_connection_age_ms", age_ms),
                ("grpc.keepalive_time_ms", 60_000),
                ("grpc.keepalive_permit_without_calls", 1),
                ("grpc.http2.min_ping_interval_without_data_ms", 5000),
                # gRPC cancels a burst past 1,000 waiting calls; the interceptor says why it sheds.
                ("grpc.server.max_pending_requests", 100_000),
                ("grpc.server.max_pending_requests_hard_limit", 100_000),
            ]
        )


def open_keyring(settings: ServerSettings) -> Keyring:
    keyring = Keyring(settings.keys.get_secret_value(), settings.keys_file)
    if not (keyring.required or settings.allow_no_keys or _is_loopback(settings.host)):
        raise StartupError(
            f"Refusing to serve on {settings.host} without keys. Set TRUELOOM_KEYS or "
            "TRUELOOM_KEYS_FILE, or TRUELOOM_ALLOW_NO_KEYS=true if a proxy checks callers."
        )
    return keyring


def _bind(
    server: grpc.aio.Server, host: str, port: int, credentials: grpc.ServerCredentials | None
) -> int:
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    try:
        # A plain socket is tried first, since gRPC does not say why it cannot bind.
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
        if credentials:
            return server.add_secure_port(address, credentials)
        return server.add_insecure_port(address)
    except (OSError, RuntimeError) as error:
        raise cannot_listen(address, error, "--port") from None


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
