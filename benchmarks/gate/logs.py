"""What `gate check` costs: CPU as one conversation grows, and memory on a very large log."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness import print_table
from trueloom.cli.gate.cases import read_cases
from trueloom.cli.gate.local import LocalGate

Row = dict[str, object]
TOOLS = [{"name": "get_order", "input_schema": {}}, {"name": "refund_order", "input_schema": {}}]


def turn(n: int, padding: int = 0) -> list[Row]:
    """Anthropic messages. Every tenth reply claims a refund that was not made."""
    call = {"type": "tool_use", "id": f"c{n}", "name": "get_order", "input": {"number": n}}
    text = f'{{"order": {n}, "status": "shipped", "notes": "{"left at the door. " * padding}"}}'
    result = {"type": "tool_result", "tool_use_id": f"c{n}", "content": text}
    reply = f"Order {n} has shipped." if n % 10 else f"I have refunded order {n}."
    return [
        {"role": "user", "content": f"Where is order {n}?"},
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [result]},
        {"role": "assistant", "content": reply},
    ]


def one_row(turns: int, padding: int = 0) -> Iterator[Row]:
    yield {"tools": TOOLS, "messages": [m for n in range(turns) for m in turn(n, padding)]}


def transcript(turns: int, padding: int = 0) -> Iterator[Row]:
    for n in range(turns):
        for message in turn(n, padding):
            yield {"type": message["role"], "sessionId": "s", "uuid": "u", "message": message}


def chained(turns: int, padding: int = 0) -> Iterator[Row]:
    for n in range(turns):
        *sent, reply = turn(n, padding)
        request = {
            "input": sent,
            "tools": TOOLS,
            "previous_response_id": f"r{n - 1}" if n else None,
        }
        yield {"request": request, "response": {"id": f"r{n}", "output": [reply]}}


def conversations(turns: int, padding: int = 0) -> Iterator[Row]:
    for first in range(0, turns, 5):
        messages = [m for n in range(first, first + 5) for m in turn(n, padding)]
        yield {"tools": TOOLS, "messages": messages}


@contextmanager
def saved(rows: Iterable[Row]) -> Iterator[Path]:
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as log:
        log.writelines(json.dumps(row) + "\n" for row in rows)
        log.flush()
        yield Path(log.name)


def cost(rows: Iterable[Row]) -> tuple[float, float, float]:
    """The file's megabytes, and the command's CPU seconds and peak megabytes."""
    with saved(rows) as log:
        command = [sys.executable, "-m", "trueloom", "gate", "check", str(log), "--json"]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("gate check failed")
        cpu = usage.ru_utime + usage.ru_stime
        return log.stat().st_size / 1e6, cpu, usage.ru_maxrss * 1024 / 1e6


def cpu_seconds(rows: Iterable[Row]) -> float:
    """In this process, since the command's start-up would flatter the ratio."""
    with saved(rows) as log:
        gate, began = LocalGate(), time.process_time()
        for case in read_cases([log]):
            gate.check(case)
        return time.process_time() - began


def growth(log: Callable[[int], Iterable[Row]], turns: int) -> list[str]:
    _, short, long = (cpu_seconds(log(count)) for count in (20, turns, 10 * turns))
    return [f"{short:.2f}", f"{long:.2f}", f"{long / short:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="Not read: the logs are generated.")
    parser.add_argument("--turns", type=int, default=500, help="Of the shorter conversation.")
    parser.add_argument("--megabytes", type=int, default=1000, help="Of the large log.")
    options = parser.parse_args()

    if turns := options.turns:
        header = (f"{turns:,} turns (s)", f"{10 * turns:,} (s)", "Ratio")
        rows = [[log.__name__, *growth(log, turns)] for log in (one_row, transcript, chained)]
        print_table(("One conversation", *header), rows)
    if count := options.megabytes * 20:  # A turn is about 50 kB.
        logs = (conversations, transcript, chained)
        rows = [[log.__name__, *(f"{n:,.0f}" for n in cost(log(count, 2800)))] for log in logs]
        print_table(("Large log", "File (MB)", "CPU (s)", "Peak memory (MB)"), rows)


if __name__ == "__main__":
    main()
