"""The services that a turn may use, and the rule for going on without one."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

import grpc

from trueloom.client.connections import describe
from trueloom.client.events import Emit, Skipped
from trueloom.client.gates import Gates
from trueloom.runtime.statuses import error_info

if TYPE_CHECKING:
    from trueloom.recall.v1.recall_pb2_grpc import RecallServiceAsyncStub
    from trueloom.retry.v1.retry_pb2_grpc import RetryServiceAsyncStub
    from trueloom.tailor.v1.tailor_pb2_grpc import TailorServiceAsyncStub

T = TypeVar("T")

# Going on would hide a wrong key for ever, or send a private turn to a model that is unfit for it.
_NEVER_SKIPPED = ("KEY_REFUSED", "PRIVATE_TURN")


@dataclass(frozen=True, slots=True)
class Services:
    """None stands for a service that the caller does not run."""

    gates: Gates | None
    retry: "RetryServiceAsyncStub | None"
    tailor: "TailorServiceAsyncStub | None"
    recall: "RecallServiceAsyncStub | None"
    timeout: float

    async def ask(
        self, part: str, rpc: Callable[..., Awaitable[T]], request: object, emit: Emit
    ) -> T | None:
        """The response, or None once the caller has been told why `part` was skipped."""
        try:
            return await rpc(request, timeout=self.timeout)
        except grpc.aio.AioRpcError as error:
            if error_info(error).reason in _NEVER_SKIPPED:
                raise
            await emit(Skipped(part, describe(error)))
            return None
