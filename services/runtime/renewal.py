"""A channel that follows its certificate files, which gRPC itself reads only once."""

import functools
import inspect
import time
from collections.abc import Callable
from typing import Any, Self

import grpc

from trueloom.runtime.errors import StartupError
from trueloom.runtime.tls import TlsSettings

_LOOK_EVERY_SECONDS = 1.0


class RenewingChannel:
    """Stands for a channel of either kind. Once the files change, new calls get a new channel.

    The earlier ones stay open for the calls that they carry, and gRPC lets them go idle.
    """

    def __init__(self, tls: TlsSettings, connect: Callable[[grpc.ChannelCredentials], Any]) -> None:
        self._tls, self._connect = tls, connect
        self._files = tls.caller_files()
        self._channels = [connect(grpc.ssl_channel_credentials(*self._files))]
        self._looked_at = time.monotonic()

    def unary_unary(self, *method: Any, **codecs: Any) -> Callable[..., Any]:
        return self._rpc(lambda channel: channel.unary_unary(*method, **codecs))

    def unary_stream(self, *method: Any, **codecs: Any) -> Callable[..., Any]:
        return self._rpc(lambda channel: channel.unary_stream(*method, **codecs))

    def stream_stream(self, *method: Any, **codecs: Any) -> Callable[..., Any]:
        return self._rpc(lambda channel: channel.stream_stream(*method, **codecs))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._channels[-1], name)

    def close(self, *grace: float | None) -> Any:
        closings = [channel.close(*grace) for channel in self._channels]
        return _await_each(closings) if inspect.isawaitable(closings[0]) else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _rpc(self, bind: Callable[[Any], Any]) -> Callable[..., Any]:
        bound = functools.lru_cache(1)(bind)
        return lambda *request, **options: bound(self._current())(*request, **options)

    def _current(self) -> Any:
        if time.monotonic() - self._looked_at >= _LOOK_EVERY_SECONDS:
            self._looked_at = time.monotonic()
            self._renew()
        return self._channels[-1]

    def _renew(self) -> None:
        try:
            files = self._tls.caller_files()
        except StartupError:
            return  # Halfway through a renewal, the last good pair stays.
        if files != self._files:
            self._files = files
            self._channels.append(self._connect(grpc.ssl_channel_credentials(*files)))


async def _await_each(closings: list[Any]) -> None:
    for closing in closings:
        await closing
