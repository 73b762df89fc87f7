"""What a servicer's method is given: who is calling and, for a streaming RPC, the stream."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message
from opentelemetry import propagate
from prometheus_client import Counter

from trueloom.runtime.errors import InvalidField

In = TypeVar("In", bound=Message)
Out = TypeVar("Out", bound=Message)

# A counter takes a lock, and costs about as much as gating the delta that it counts.
_COUNT_EVERY = 32


@dataclass(frozen=True, slots=True)
class Call:
    tenant: str
    authorization: str

    def onward_metadata(self) -> tuple[tuple[str, str], ...]:
        """The caller's key and the current trace, for a call made on the caller's behalf."""
        metadata = {"authorization": self.authorization} if self.authorization else {}
        propagate.inject(metadata)
        return tuple(metadata.items())


class Stream(Generic[In, Out]):
    """Both directions of a streaming RPC. `write` waits for a slow reader."""

    __slots__ = ("_context", "_reads", "_received", "_request_type", "_sent", "_writes")

    def __init__(
        self,
        context: grpc.aio.ServicerContext[bytes, bytes],
        request_type: type[In],
        received: Counter,
        sent: Counter,
    ) -> None:
        self._context = context
        self._request_type = request_type
        self._received = received
        self._sent = sent
        self._reads = self._writes = 0
        if handler := asyncio.current_task():
            handler.add_done_callback(self._count)

    async def read(self) -> In | None:
        """The next message, or None at the end. A cancelled call looks like an end at first."""
        raw: Any = await self._context.read()
        if raw is grpc.aio.EOF:
            return None
        self._reads += 1
        if self._reads == _COUNT_EVERY:
            self._count()
        return parse_request(self._request_type, raw)

    def write(self, message: Out) -> Awaitable[None]:
        self._writes += 1
        return self._context.write(message.SerializeToString())

    def _count(self, _: object = None) -> None:
        self._received.inc(self._reads)
        self._sent.inc(self._writes)
        self._reads = self._writes = 0


def parse_request(request_type: type[In], raw: bytes) -> In:
    try:
        return request_type.FromString(raw)
    except DecodeError:
        raise InvalidField(
            "request", f"is not a valid {request_type.__name__}; is every string whole UTF-8?"
        ) from None
