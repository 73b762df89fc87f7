"""A gate's resident memory: idle, with many streams open, and after many turns.

An open stream is a real turn with its tools, calls and reply, waiting for `Finish`. The long run
uses real turns too, the reply in one message, each under ids and with a sentence of its own.
"""

import argparse
import asyncio
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import grpc
import uvloop

from benchmarks.gate import servers
from benchmarks.gate.replies import RealTurn, real_turns
from benchmarks.harness import print_table
from trueloom.gate.v1.gate_pb2 import StreamReplyRequest as Request

_CHECKPOINTS = 5


async def kilobytes_a_stream(
    target: servers.Target, turns: Sequence[RealTurn], count: int
) -> float:
    async def open_turn(turn: RealTurn, name: str) -> Any:
        call = servers.open_stream(channel)
        *opening, last, finish = servers.messages(turn, name, deltas_a_message=1000)
        for message in (*opening, last):
            await call.write(message)
        await call.read()
        return call, finish

    async def close(call: Any, finish: bytes) -> None:
        await call.write(finish)
        await call.done_writing()
        while await call.read() is not grpc.aio.EOF:
            pass

    async with grpc.aio.insecure_channel(target.address) as channel:
        await close(*await open_turn(turns[0], "first"))
        before = target.megabytes()
        calls = [await open_turn(t, f"open{n}") for n, t in enumerate(islice(cycle(turns), count))]
        grown = target.megabytes() - before
        await asyncio.gather(*(close(*call) for call in calls))
    return grown * 1000 / count


def distinct(turns: Sequence[RealTurn], count: int) -> Iterator[list[bytes]]:
    """Each turn is encoded once. Protobuf merges what is appended to a message's bytes."""
    encoded = [servers.messages(turn, "turn", deltas_a_message=1000) for turn in turns]
    for number, (start, *events, text, finish) in enumerate(islice(cycle(encoded), count)):
        ids = {"conversation_id": f"c{number}", "turn_id": f"t{number}"}
        start += Request(start={"context": ids}).SerializeToString()
        text += Request(deltas={"text": [f" Reference {number}."]}).SerializeToString()
        yield [start, *events, text, finish]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--streams", type=int, default=2000)
    parser.add_argument("--turns", type=int, default=100_000)
    options = parser.parse_args()

    real = real_turns(options.data)
    long = [turn for turn in real if turn.about_400_deltas]
    rows = []
    for name, serve in (("Gate", servers.gate), ("Bare echo", servers.echo)):
        with serve() as target:
            idle = target.megabytes()
            each = uvloop.run(kilobytes_a_stream(target, long, options.streams))
        rows.append((name, f"{idle:.0f}", f"{each:.0f}"))
    print_table(("Server", "Idle (MB)", f"kB a stream, {options.streams:,} open"), rows)

    rows, share = [], options.turns // _CHECKPOINTS
    turns = distinct([turn for turn in real if len(turn.calls) <= 1], options.turns)
    with servers.gate() as target:
        began = time.monotonic()
        for checkpoint in range(1, _CHECKPOINTS + 1):
            uvloop.run(servers.run_turns(target, islice(turns, share)))
            seconds = time.monotonic() - began
            rows.append((f"{checkpoint * share:,}", f"{target.megabytes():.1f}", f"{seconds:.0f}"))
    print_table(("Turns", "Gate (MB)", "Seconds"), rows)


if __name__ == "__main__":
    main()
