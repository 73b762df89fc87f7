"""Channels to a Trueloom server, with the options that match the server's own."""

import json
from functools import partial
from types import ModuleType
from typing import cast

import grpc
from pydantic import SecretStr

from trueloom.runtime.renewal import RenewingChannel
from trueloom.runtime.settings import Settings
from trueloom.runtime.tls import TlsSettings

DEFAULT_PORT = 7447
LARGEST_MESSAGE_BYTES = 64 * 1024 * 1024

CHANNEL_OPTIONS: tuple[tuple[str, int | str], ...] = (
    # A headless Service resolves to every pod, and calls take turns among them.
    ("grpc.service_config", json.dumps({"loadBalancingConfig": [{"round_robin": {}}]})),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.max_receive_message_length", LARGEST_MESSAGE_BYTES),
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    # gRPC's own backoff grows to two minutes, long after a restarted server is back.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # Despite its name, this bounds one attempt to connect, which is otherwise 20 seconds.
    ("grpc.min_reconnect_backoff_ms", 5000),
    ("grpc.use_local_subchannel_pool", 1),
)


class CallerSettings(Settings):
    server: str = f"127.0.0.1:{DEFAULT_PORT}"
    """Where the commands and the Python client find Trueloom."""
    key: SecretStr = SecretStr("")
    """The bearer key that they send."""

    def metadata(self) -> tuple[tuple[str, str], ...]:
        key = self.key.get_secret_value().strip()
        return (("authorization", f"Bearer {key}"),) if key else ()


def open_channel(address: str, tls: TlsSettings | None = None) -> grpc.aio.Channel:
    return cast(grpc.aio.Channel, _open(grpc.aio, address, tls))


def open_blocking_channel(address: str, tls: TlsSettings | None = None) -> grpc.Channel:
    return cast(grpc.Channel, _open(grpc, address, tls))


def _open(api: ModuleType, address: str, tls: TlsSettings | None) -> object:
    if tls and tls.calls_with_tls:
        return RenewingChannel(tls, partial(api.secure_channel, address, options=CHANNEL_OPTIONS))
    return api.insecure_channel(address, CHANNEL_OPTIONS)
