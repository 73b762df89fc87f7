"""The four services, as each caller's key reaches them."""

import grpc
import structlog
from cachetools import LRUCache

from trueloom.client.connections import Connections, describe
from trueloom.client.events import Event, Skipped
from trueloom.client.gates import Gates, NoGate, Show
from trueloom.client.services import Services
from trueloom.client.tape import Tape
from trueloom.gate.v1.events_pb2 import Start
from trueloom.gate.v1.verdict_pb2 import Verdict
from trueloom.proxy import metrics
from trueloom.proxy.settings import ProxySettings
from trueloom.recall.v1.recall_pb2_grpc import RecallServiceStub
from trueloom.retry.v1.retry_pb2_grpc import RetryServiceStub
from trueloom.runtime.channels import open_channel
from trueloom.runtime.tls import TlsSettings
from trueloom.tailor.v1.tailor_pb2_grpc import TailorServiceStub

log = structlog.get_logger()

_MOST_KEYS = 1024


class Backends:
    """`inside` is a plaintext socket with all four on it. Every key shares the same channels."""

    def __init__(self, settings: ProxySettings, inside: str | None) -> None:
        self._settings, self._inside = settings, inside
        self._channels: dict[str, grpc.aio.Channel] = {}
        self._by_key: LRUCache[str, Services] = LRUCache(_MOST_KEYS)

    def reached_with(self, key: str) -> Services:
        """Without a key of the caller's, it is TRUELOOM_KEY."""
        if key not in self._by_key:
            reach = Connections(self._inside, key or None, self._connect)
            gate, retry, tailor, recall = (
                self._inside or getattr(self._settings, f"{name}_address")
                for name in ("gate", "retry", "tailor", "recall")
            )
            timeout = self._settings.proxy_timeout_seconds
            self._by_key[key] = Services(
                _ForgivingGates(reach.channel(gate), reach.keyed(gate), timeout),
                RetryServiceStub(reach.keyed(retry)),
                TailorServiceStub(reach.keyed(tailor)),
                RecallServiceStub(reach.keyed(recall)),
                timeout,
            )
        return self._by_key[key]

    async def close(self) -> None:
        for channel in self._channels.values():
            await channel.close()

    def _connect(self, address: str, tls: TlsSettings) -> grpc.aio.Channel:
        if address not in self._channels:
            self._channels[address] = open_channel(address, None if self._inside else tls)
        return self._channels[address]


class _ForgivingGates(Gates):
    """A turn that is past one of the gate's limits is still the caller's to have."""

    async def play(self, start: Start, tape: Tape, show: Show) -> Verdict:
        try:
            return await super().play(start, tape, show)
        except grpc.aio.AioRpcError as error:
            if error.code() is grpc.StatusCode.UNAUTHENTICATED:
                raise
            log.warning("gate refused a turn", cause=describe(error))
            raise NoGate(describe(error)) from None


async def note_skipped(event: Event) -> None:
    if isinstance(event, Skipped):
        metrics.SKIPPED.labels(event.part).inc()
