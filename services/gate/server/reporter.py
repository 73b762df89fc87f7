"""Reports turns to the retry service, and never keeps a user waiting past its deadline."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

import grpc
import structlog
from opentelemetry import trace

from trueloom.gate.server import metrics
from trueloom.retry.v1.retry_pb2 import ReportTurnRequest
from trueloom.retry.v1.retry_pb2_grpc import RetryServiceStub
from trueloom.runtime.calls import Call
from trueloom.runtime.channels import open_channel
from trueloom.runtime.shares import Shares, competing_tenant
from trueloom.runtime.statuses import error_info
from trueloom.runtime.tls import TlsSettings
from trueloom.runtime.tracing import span
from trueloom.type.v1.ticket_pb2 import RetryDecision

log = structlog.get_logger()

# After one of these the report may have committed all the same, ticket and all.
_UNSURE = (
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.UNKNOWN,
)
_TRY_AGAIN = (*_UNSURE, grpc.StatusCode.RESOURCE_EXHAUSTED)
# Twice the default lease, after which another worker could claim the ticket.
_SECOND_REPORT_SECONDS = 60
# An attempt that waits on an outdated certificate must give way to one with the new.
_ATTEMPT_SECONDS = 10
_MOST_SECOND_REPORTS = 512


class Reporter:
    def __init__(self, channel: grpc.aio.Channel, timeout: float) -> None:
        self._report_turn = RetryServiceStub(channel).ReportTurn
        self._timeout = timeout
        self._second_reports: set[asyncio.Task[None]] = set()
        # The reports that stop a second answer to a delivered reply have room of their own.
        self._room = {voids: Shares(_MOST_SECOND_REPORTS) for voids in (True, False)}

    async def report(
        self, request: ReportTurnRequest, call: Call, *, wants_retry: bool
    ) -> RetryDecision | None:
        """The decision, or None if there was none in time. The reply must then be delivered."""
        with span("report turn", kind=trace.SpanKind.CLIENT) as reporting:
            metadata = call.onward_metadata()
            try:
                response = await self._report_turn(
                    request, timeout=self._timeout, metadata=metadata
                )
            except asyncio.CancelledError:
                # The caller has gone, so nobody would get the ticket.
                self._report_again(request, metadata, voids_ticket=wants_retry)
                raise
            except grpc.aio.AioRpcError as error:
                reporting.set_status(trace.StatusCode.ERROR)
                metrics.report_failed(error.code())
                info = error_info(error)
                field = info.metadata.get("field", "")
                log.warning(
                    "report failed", code=error.code().name, reason=info.reason, field=field
                )
                if error.code() in _UNSURE:
                    self._report_again(request, metadata, voids_ticket=wants_retry)
                return None
        decision: RetryDecision = response.decision
        return decision

    async def close(self) -> None:
        """Gives second reports a moment to land, then drops them."""
        if self._second_reports:
            _, late = await asyncio.wait(self._second_reports, timeout=1)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    def _report_again(
        self, request: ReportTurnRequest, metadata: tuple[tuple[str, str], ...], voids_ticket: bool
    ) -> None:
        tenant, room = competing_tenant.get(), self._room[voids_ticket]
        if not room.try_take(tenant):
            metrics.REPORTS_LOST.inc()
            return
        request.delivered = voids_ticket
        task = asyncio.create_task(self._persist(request, metadata))
        self._second_reports.add(task)
        task.add_done_callback(self._second_reports.discard)
        task.add_done_callback(lambda _: room.give_back(tenant))

    async def _persist(
        self, request: ReportTurnRequest, metadata: tuple[tuple[str, str], ...]
    ) -> None:
        send = partial(self._report_turn, wait_for_ready=True, timeout=_ATTEMPT_SECONDS)
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECOND_REPORT_SECONDS):
                pause = 0.1
                while True:
                    try:
                        await send(request, metadata=metadata)
                        return
                    except grpc.aio.AioRpcError as error:
                        if error.code() not in _TRY_AGAIN:
                            break
                    await asyncio.sleep(pause)
                    pause = min(pause * 2, 5)
        metrics.REPORTS_LOST.inc()


@asynccontextmanager
async def open_reporter(
    address: str, tls: TlsSettings | None, timeout: float
) -> AsyncIterator[Reporter]:
    async with open_channel(address, tls) as channel:
        channel.get_state(try_to_connect=True)  # So that the first turn does not pay for it.
        reporter = Reporter(channel, timeout)
        try:
            yield reporter
        finally:
            await reporter.close()
