"""Takes the right to answer a ticket, and keeps it for as long as the answer takes."""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import grpc

from trueloom.client.connections import describe, is_outage
from trueloom.client.services import Services
from trueloom.retry.v1 import queue_pb2
from trueloom.runtime.background import running
from trueloom.type.v1 import ticket_pb2
from trueloom.type.v1.ticket_pb2 import Ticket

_BEGIN_PAUSES = (0.1, 0.5)
# Bounds on the pause between renewals, which is worked out from two clocks that may disagree.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 10
_NEEDS_NO_ANSWER = (
    ticket_pb2.TICKET_STATE_LEASED,
    ticket_pb2.TICKET_STATE_BEGUN,
    ticket_pb2.TICKET_STATE_COMPLETED,
    ticket_pb2.TICKET_STATE_SUPERSEDED,
)


class LeaseLost(Exception):
    def __init__(self, reason: str, *, unanswered: bool) -> None:
        super().__init__(reason)
        self.unanswered = unanswered
        """The user still waits, and no other worker is going to answer."""


class Lease:
    def __init__(self, services: Services, ticket: Ticket) -> None:
        if services.retry is None:
            raise LeaseLost("this client has no retry service", unanswered=True)
        self._retry = services.retry
        self._timeout = services.timeout
        self._ticket = ticket
        self._proof = {"ticket_id": ticket.id, "lease_token": ticket.lease_token}
        self._lost: LeaseLost | None = None

    @asynccontextmanager
    async def begun(self) -> AsyncIterator[Ticket]:
        """Raises `LeaseLost` in place of the block, or in its midst, if the ticket is not ours."""
        ticket = await self._begin()
        try:
            async with asyncio.timeout(None) as stop, running(self._renew(ticket, stop)):
                yield ticket
        except BaseException as error:
            await self.give_up()
            if self._lost and isinstance(error, TimeoutError):
                raise self._lost from None
            raise

    async def give_up(self) -> None:
        """Fails the ticket, so that no worker answers behind the original reply."""
        request = queue_pb2.ReleaseLeaseRequest(**self._proof, fail=True)
        with suppress(grpc.aio.AioRpcError):
            await self._retry.ReleaseLease(request, timeout=self._timeout)

    async def _begin(self) -> Ticket:
        request = queue_pb2.BeginRetryRequest(**self._proof, request_id=uuid.uuid4().hex)
        pauses = list(_BEGIN_PAUSES)
        while True:
            try:
                return (await self._retry.BeginRetry(request, timeout=self._timeout)).ticket
            except grpc.aio.AioRpcError as error:
                if not is_outage(error):
                    raise await self._refused(error) from None
                if not pauses:
                    await self.give_up()
                    raise LeaseLost(describe(error), unanswered=True) from None
            await asyncio.sleep(pauses.pop(0))

    async def _renew(self, ticket: Ticket, stop: asyncio.Timeout) -> None:
        request = queue_pb2.ExtendLeaseRequest(**self._proof)
        while not self._lost:
            left = ticket.lease_expire_time.ToMilliseconds() / 1000 - time.time()
            await asyncio.sleep(min(max(left / 3, _SHORTEST_PAUSE), _LONGEST_PAUSE))
            try:
                ticket = (await self._retry.ExtendLease(request, timeout=self._timeout)).ticket
            except grpc.aio.AioRpcError as error:
                # A begun ticket goes to nobody else, so an outage is no reason to stop answering.
                self._lost = None if is_outage(error) else await self._refused(error)
            if ticket.state == ticket_pb2.TICKET_STATE_SUPERSEDED:
                self._lost = LeaseLost("the conversation has moved on", unanswered=False)
        stop.reschedule(0)

    async def _refused(self, error: grpc.aio.AioRpcError) -> LeaseLost:
        state = ticket_pb2.TICKET_STATE_FAILED
        with suppress(grpc.aio.AioRpcError):
            request = queue_pb2.GetTicketRequest(ticket_id=self._ticket.id)
            state = (await self._retry.GetTicket(request, timeout=self._timeout)).ticket.state
        return LeaseLost(describe(error), unanswered=state not in _NEEDS_NO_ANSWER)
