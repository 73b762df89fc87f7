"""A gate and an echo, each in its own process on loopback, and the means to load either."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import grpc
import psutil

from benchmarks.gate.replies import MARKER, RealTurn
from tests.support.processes import Server
from trueloom.gate.v1.events_pb2 import Start
from trueloom.gate.v1.gate_pb2 import StreamReplyRequest as Request
from trueloom.runtime.wire import write_tool, write_tool_call


@dataclass(frozen=True, slots=True)
class Target:
    address: str
    process: psutil.Process

    def cpu_seconds(self) -> float:
        times = self.process.cpu_times()
        return float(times.user + times.system)

    def megabytes(self) -> float:
        return float(self.process.memory_info().rss / 1e6)


class _Sink(grpc.GenericRpcHandler):
    """Answers any call with an empty message, and so stands in for retry and for a collector."""

    def __init__(self) -> None:
        self.methods: set[str] = set()

    def service(self, details: Any) -> Any:
        self.methods.add(details.method.rpartition("/")[2])
        return grpc.unary_unary_rpc_method_handler(lambda *_: b"")


@contextmanager
def gate() -> Iterator[Target]:
    """`trueloom serve gate`, counting metrics, exporting every span and reporting every turn."""
    sink = _Sink()
    server = grpc.server(ThreadPoolExecutor(2), handlers=[sink])
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    settings = {
        "retry_address": address,
        "report_timeout_seconds": 30,
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{address}",
    }
    try:
        with Server("serve", "gate", **settings) as served:
            yield Target(served.address, psutil.Process(served.process.pid))
    finally:
        server.stop(0)
    assert sink.methods == {"ReportTurn", "Export"}, "the gate did not both report and trace"


@contextmanager
def echo() -> Iterator[Target]:
    command = [sys.executable, "-m", "benchmarks.gate.echo"]
    # As `trueloom serve` sets it for itself.
    environment = os.environ | {"GRPC_ENABLE_FORK_SUPPORT": "0"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            assert process.stdout is not None
            port = int(process.stdout.readline())
            yield Target(f"127.0.0.1:{port}", psutil.Process(process.pid))
        finally:
            process.kill()


def messages(turn: RealTurn, name: str, deltas_a_message: int = 1) -> list[bytes]:
    start = Start(
        context={"conversation_id": name, "turn_id": name},
        model="model",
        user_message=turn.start.user_message,
        tools=map(write_tool, turn.start.tools),
        prior_tool_calls=map(write_tool_call, turn.start.prior_tool_calls),
    )
    deltas, size = (*MARKER, *turn.deltas), deltas_a_message
    requests = [
        Request(start=start),
        *(Request(tool_call=write_tool_call(call)) for call in turn.calls),
        *(Request(deltas={"text": deltas[at : at + size]}) for at in range(0, len(deltas), size)),
        Request(finish={}),
    ]
    return [request.SerializeToString() for request in requests]


def open_stream(channel: grpc.aio.Channel, *requests: Iterator[bytes]) -> Any:
    return channel.stream_stream("/trueloom.gate.v1.GateService/StreamReply")(*requests)


async def run_turns(target: Target, turns: Iterator[Sequence[bytes]], at_once: int = 16) -> None:
    async def worker(channel: grpc.aio.Channel) -> None:
        for turn in turns:
            async for _ in open_stream(channel, iter(turn)):
                pass

    async with grpc.aio.insecure_channel(target.address) as channel:
        await asyncio.gather(*(worker(channel) for _ in range(at_once)))
