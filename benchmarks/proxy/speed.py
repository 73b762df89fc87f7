"""The proxy beside LiteLLM's, each in front of a provider that replays real replies.

Trueloom runs every check and records every turn. LiteLLM runs one regular expression. The two take
turns request by request, so that a busy moment falls on both.
"""

import argparse
import asyncio
import json
import re
import resource
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import uvloop

from benchmarks.gate.replies import RealTurn, real_turns
from benchmarks.harness import print_table
from benchmarks.proxy import servers
from benchmarks.proxy.servers import Front
from trueloom.formats.tools import Api, write_definition
from trueloom.gate import Gate, Mode

_TEXT = re.compile(rb'"content": ?"[^"]')
_TURNS = 16
_PAUSE = 0.02
"""Between chunks, as from a model that writes 50 tokens a second."""

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def request(turn: RealTurn, number: int, pause: object, mode: str = "guarded") -> bytes:
    """With no pause, the reply is not streamed."""
    messages: list[object] = [{"role": "system", "content": f"{number} {pause}"}]
    messages.append({"role": "user", "content": turn.start.user_message})
    for at, call in enumerate((*turn.start.prior_tool_calls, *turn.calls)):
        function = {"name": call.name, "arguments": call.arguments}
        made = {"id": f"call_{at}", "type": "function", "function": function}
        messages.append({"role": "assistant", "tool_calls": [made]})
        messages.append({"role": "tool", "tool_call_id": f"call_{at}", "content": call.result})
    tools = [write_definition(tool, Api.CHAT) for tool in turn.start.tools]
    asked = {"model": "model", "messages": messages, "tools": tools, "stream": pause is not None}
    body = json.dumps(asked)
    return (
        "POST /v1/chat/completions HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n"
        f"Authorization: Bearer {servers.KEY}\r\nTrueloom-Mode: {mode}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()


async def until_text(front: Front, asked: bytes) -> Connection:
    reader, writer = await asyncio.open_connection("127.0.0.1", front.port)
    writer.write(asked)
    seen = b""
    while not _TEXT.search(seen):
        seen += (more := await reader.read(65536))
        assert more, seen
    return reader, writer


async def timed(front: Front, asked: bytes, *, to_the_end: bool = True) -> float:
    """Milliseconds to the last byte, or to the first text."""
    began = time.perf_counter()
    reader, writer = await until_text(front, asked)
    if to_the_end:
        await reader.read()
    writer.close()
    return (time.perf_counter() - began) * 1000


async def cpu_a_chunk(front: Front, turns: Sequence[RealTurn], pause: float) -> dict[str, float]:
    """Microseconds by process, with what a request costs spread over its chunks."""
    before = front.cpu_seconds()
    await asyncio.gather(*(timed(front, request(t, n, pause)) for n, t in enumerate(turns)))
    await asyncio.sleep(1)  # LiteLLM does its accounts after the response.
    chunks = sum(len(turn.deltas) for turn in turns)
    return {name: (now - before[name]) * 1e6 / chunks for name, now in front.cpu_seconds().items()}


async def added_time(
    direct: Front, fronts: Sequence[Front], turns: Sequence[RealTurn], pause: float | None
) -> list[float]:
    added: list[list[float]] = [[] for _ in fronts]
    for number, turn in [*enumerate(turns)] * 2:
        asked = request(turn, number, pause)
        floor = await timed(direct, asked)
        for times, front in zip(added, fronts, strict=True):
            times.append(await timed(front, asked) - floor)
            await asyncio.sleep(0.05)
    return list(map(median, added))


async def first_text(front: Front, turns: Sequence[RealTurn], mode: str) -> float:
    async def one(number: int) -> float:
        await asyncio.sleep(number * 0.15)
        return await timed(front, request(turns[number], number, _PAUSE, mode), to_the_end=False)

    return median(await asyncio.gather(*map(one, range(len(turns)))))


async def megabytes_with(front: Front, turns: Sequence[RealTurn], streams: int) -> list[str]:
    asked = [request(turn, number, "hold") for number, turn in enumerate(turns)]
    idle = {name: front.megabytes(name) for name in ("proxy", "gate")}
    opened = [await until_text(front, asked[at % len(asked)]) for at in range(streams)]
    await asyncio.sleep(1)
    row = [f"{mb:.0f}" for name in idle for mb in (idle[name], front.megabytes(name))]
    for _, writer in opened:
        writer.close()
    return row


async def compare(direct: Front, ours: Front, theirs: Front, turns: Sequence[RealTurn]) -> None:
    def row(work: str, mine: float, peer: float) -> tuple[str, ...]:
        return work, f"{mine:.1f}", f"{peer:.1f}", f"{mine / peer:.2f}"

    for front in (ours, theirs):
        await cpu_a_chunk(front, turns, 0)
    mine, peer = [await cpu_a_chunk(front, turns, _PAUSE) for front in (ours, theirs)]
    rows = [
        row("CPU a chunk, the proxy (µs)", mine["proxy"], peer["proxy"]),
        row("The same, with gate and retry (µs)", sum(mine.values()), peer["proxy"]),
        row("Added to a streamed reply (ms)", *await added_time(direct, (ours, theirs), turns, 0)),
        row("Added to a whole reply (ms)", *await added_time(direct, (ours, theirs), turns, None)),
    ]
    print_table(("Work", "Trueloom", "LiteLLM", "Ratio"), rows)
    ways = {"No proxy": direct, "LiteLLM": theirs} | dict.fromkeys(Mode, ours)
    times = [await first_text(f, turns, w if f is ours else "live") for w, f in ways.items()]
    print_table(("", *ways), [("First text (ms)", *(f"{each:.0f}" for each in times))])


def is_clean(turn: RealTurn) -> bool:
    """A retry would have one side stream twice as much as the other."""
    gate = Gate(turn.start)
    for call in turn.calls:
        gate.tool_call(call)
    gate.feed("".join(turn.deltas))
    return not gate.finish().assessment.findings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--streams", type=int, default=1000)
    options = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    long = (turn for turn in real_turns(options.data) if turn.about_400_deltas)
    turns = list(filter(is_clean, long))[:_TURNS]
    with ExitStack() as stack:
        direct = stack.enter_context(servers.provider([turn.deltas for turn in turns]))
        ours = stack.enter_context(servers.trueloom(direct))
        with servers.litellm(direct) as theirs:
            uvloop.run(compare(direct, ours, theirs, turns))
        row = uvloop.run(megabytes_with(ours, turns, options.streams))
    opened = f"{options.streams:,} streams open"
    print_table(("", "Proxy idle", opened, "Gate idle", opened), [("Memory (MB)", *row)])


if __name__ == "__main__":
    main()
