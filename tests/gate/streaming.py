"""Talks to a gate over gRPC for a test."""

import uuid
from contextlib import asynccontextmanager

import grpc

from tests.support.calls import hosted
from trueloom.gate.server.service import DESCRIPTOR, open_servicer
from trueloom.gate.server.settings import GateSettings
from trueloom.gate.v1.events_pb2 import Start
from trueloom.gate.v1.gate_pb2 import StreamReplyRequest as Request
from trueloom.gate.v1.gate_pb2_grpc import GateServiceStub
from trueloom.runtime.channels import open_channel

SURRENDER = "I don't have access to your calendar."
BLOCKED = f"[[SHAPE: blocked]] {SURRENDER}"
FINISH = Request(finish={})


def start(conversation=None, **fields):
    turn = uuid.uuid4().hex
    usual = {
        "context": {"conversation_id": conversation or turn, "turn_id": turn},
        "user_message": "What is on today?",
        "tools": [{"name": "calendar_list_events"}],
    }
    return Request(start=Start(**usual | fields))


def deltas(*text):
    return Request(deltas={"text": text})


@asynccontextmanager
async def stub_at(address):
    async with open_channel(address) as channel:
        yield GateServiceStub(channel)


@asynccontextmanager
async def hosted_gate(**settings):
    """A stub for a gate in this process."""
    async with (
        open_servicer(None, GateSettings(**settings)) as servicer,
        hosted(DESCRIPTOR, servicer) as address,
        stub_at(address) as stub,
    ):
        yield stub


async def opened(stub, *requests, metadata=()):
    call = stub.StreamReply(metadata=metadata)
    for request in requests:
        await call.write(request)
    return call


async def rest_of(call):
    """The text still to be released, and the verdict if one comes."""
    responses = []
    while (response := await call.read()) is not grpc.aio.EOF:
        responses.append(response)
    verdicts = [response.verdict for response in responses[-1:] if response.HasField("verdict")]
    return "".join(response.release.text for response in responses), next(iter(verdicts), None)


async def streamed(stub, *requests, metadata=()):
    """A write that races a refusal hides its status (grpc/grpc#36066), so that is sent again."""
    for _ in range(20):
        try:
            return await rest_of(stub.StreamReply(iter(requests), metadata=metadata))
        except grpc.aio.AioRpcError as error:
            if error.details() != "Internal error from Core":
                raise
    raise AssertionError("the stream's status never arrived")
