"""The tenant that floods. It has a process of its own, so that it cannot slow the measuring one."""

import asyncio
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from multiprocessing.synchronize import Event

import grpc

from tests.support.tenants import Tenant
from tests.system import turns
from trueloom.recall.v1.note_requests_pb2 import BatchCreateNotesRequest
from trueloom.recall.v1.recall_pb2_grpc import RecallServiceStub
from trueloom.retry.v1.queue_pb2 import ClaimTicketsRequest
from trueloom.retry.v1.retry_pb2 import ReportTurnRequest
from trueloom.retry.v1.retry_pb2_grpc import RetryServiceStub
from trueloom.runtime.channels import open_channel

FLOODER = Tenant("tenant1")
_FAULT = {"findings": [{"slug": "capability_surrender", "retries": True}]}
# Repeated passages are embedded once, so that a batch is split, embedded and stored in one round.
_PARAGRAPH = "The minutes of the meeting were read and agreed. " * 13 + "\n\n"

Send = Callable[[], Awaitable[object]]


def one_conversation(channel: grpc.aio.Channel, _: float) -> list[Send]:
    stub = RetryServiceStub(channel)

    def report() -> Awaitable[object]:
        context = turns.context("the-one", uuid.uuid4().hex)
        request = ReportTurnRequest(
            context=context, model="small", assessment=_FAULT, action="ACTION_SUPPRESS"
        )
        return stub.ReportTurn(request, metadata=FLOODER.backend)

    return [report] * 200


def idle_polls(channel: grpc.aio.Channel, seconds: float) -> list[Send]:
    stub = RetryServiceStub(channel)
    request = ClaimTicketsRequest(wait={"seconds": round(seconds)}, metadata={"for": "nobody"})
    return [lambda: stub.ClaimTickets(request, metadata=FLOODER.backend)] * 512


def large_batches(channel: grpc.aio.Channel, _: float) -> list[Send]:
    def create() -> Awaitable[object]:
        notes = [{"text": f"{uuid.uuid4()} {_PARAGRAPH * 102}"} for _ in range(500)]
        request = BatchCreateNotesRequest(space_id=uuid.uuid4().hex, notes=notes, commit=True)
        return RecallServiceStub(channel).BatchCreateNotes(request, metadata=FLOODER.backend)

    return [create]


def embedding_backlog(channel: grpc.aio.Channel, seconds: float) -> list[Send]:
    """No passage repeats, so the embedder has work for far longer than the flood lasts."""
    texts = ["".join(f"{n}.{k} {_PARAGRAPH}" for k in range(100)) for n in range(500)]
    request = BatchCreateNotesRequest(space_id="minutes", notes=[{"text": t} for t in texts])

    async def create() -> None:
        call = RecallServiceStub(channel).BatchCreateNotes(request, metadata=FLOODER.backend)
        with suppress(TimeoutError):
            await asyncio.wait_for(call, seconds)

    return [create]


FLOODS = {
    "200 callers on one conversation": one_conversation,
    "512 idle polls": idle_polls,
    "A backlog of 50,000 passages to embed": embedding_backlog,
    # Last, since the indexing of what it wrote outlasts it.
    "Batches of 500 notes of 65 kB": large_batches,
}


def flood(name: str, address: str, seconds: float, began: Event) -> None:
    asyncio.run(_flood(name, address, seconds, began))


async def _flood(name: str, address: str, seconds: float, began: Event) -> None:
    async def keep_sending(send: Send, deadline: float) -> None:
        while time.monotonic() < deadline:
            try:
                await send()
            except grpc.aio.AioRpcError as error:
                # Being shed does not slow it down. Any other error means that it is no flood.
                if error.code().name not in ("RESOURCE_EXHAUSTED", "UNAVAILABLE"):
                    raise

    async with open_channel(address) as channel:
        callers = FLOODS[name](channel, seconds)
        began.set()
        deadline = time.monotonic() + seconds
        await asyncio.gather(*(keep_sending(send, deadline) for send in callers))
