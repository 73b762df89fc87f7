"""Channels to the four services, whose calls carry the key and the caller's trace."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import grpc
from opentelemetry import propagate
from pydantic import SecretStr

from trueloom.runtime.channels import CallerSettings
from trueloom.runtime.statuses import OUTAGES
from trueloom.runtime.tls import TlsSettings

C = TypeVar("C")

# Longer than the longest poll, so that only a call that is really stuck meets it.
_UNARY_SECONDS = 60


def is_outage(error: grpc.aio.AioRpcError) -> bool:
    """Whether the service failed, and not the request or the key."""
    return error.code() in OUTAGES


def describe(error: BaseException) -> str:
    if isinstance(error, grpc.aio.AioRpcError):
        return f"{error.code().name}: {error.details()}"
    return f"{type(error).__name__}: {error}"


class Connections(Generic[C]):
    """One channel an address, however many services share it."""

    def __init__(
        self, server: str | None, key: str | None, connect: Callable[[str, TlsSettings], C]
    ) -> None:
        settings = CallerSettings() if key is None else CallerSettings(key=SecretStr(key))
        self.opened: dict[str, C] = {}
        self._server = server or settings.server
        self._metadata = settings.metadata()
        self._tls = TlsSettings()
        self._connect = connect

    def channel(self, service: str | bool) -> C:
        address = service if service and isinstance(service, str) else self._server
        if address.startswith(("http://", "https://")):
            raise ValueError(f"give the server as HOST:PORT, and not as {address}")
        if address not in self.opened:
            self.opened[address] = self._connect(address, self._tls)
        return self.opened[address]

    def keyed(self, service: str | bool) -> Any:
        """What a generated stub takes in place of a channel."""
        return _KeyedChannel(self.channel(service), self._metadata)


@dataclass(frozen=True, slots=True, repr=False)
class _KeyedChannel:
    """Not an interceptor, which would cost a task for each call and a queue for each stream."""

    channel: Any
    key: tuple[tuple[str, str], ...]

    def unary_unary(self, *method: Any, **codecs: Any) -> Callable[..., Any]:
        return self._keyed(self.channel.unary_unary(*method, **codecs), timeout=_UNARY_SECONDS)

    def stream_stream(self, *method: Any, **codecs: Any) -> Callable[..., Any]:
        return self._keyed(self.channel.stream_stream(*method, **codecs))

    def _keyed(self, rpc: Callable[..., Any], **defaults: float) -> Callable[..., Any]:
        def call(*request: Any, metadata: Iterable[tuple[str, str]] = (), **options: Any) -> Any:
            headers = dict(self.key)
            propagate.inject(headers)
            headers.update(metadata or ())
            return rpc(*request, metadata=tuple(headers.items()), **(defaults | options))

        return call
