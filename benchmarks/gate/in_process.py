"""CPU a delta and text withheld, in process, beside NeMo Guardrails or Guardrails AI.

The gate runs every check, and is charged for the whole turn: start, tool calls, deltas and verdict.
Each peer runs one regular expression over the same replies.
"""

import argparse
import multiprocessing
import statistics
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.gate.replies import MARKER, RealTurn, real_turns
from benchmarks.harness import print_table, run_peer
from trueloom.gate import Gate, Mode

NEMO = "NeMo Guardrails, 20-delta chunks"
PEERS = {"nemo": NEMO, "guardrails": "Guardrails AI"}
PATTERN = r"\bas an AI language model\b"


def play(turn: RealTurn, mode: Mode) -> None:
    gate = Gate(replace(turn.start, mode=mode))
    for call in turn.calls:
        gate.tool_call(call)
    for delta in (*MARKER, *turn.deltas):
        gate.feed(delta)
    gate.finish()
    gate.decide(retry_granted=True)


def cpu_seconds(turns: Sequence[RealTurn], mode: Mode) -> float:
    """Warms up on the short replies and times the long ones, so no cache has seen what is timed."""
    for turn in [turn for turn in turns if not turn.about_400_deltas][::4]:
        play(turn, mode)
    timed = [turn for turn in turns if turn.about_400_deltas]
    began = time.process_time()
    for turn in timed:
        play(turn, mode)
    return time.process_time() - began


def withheld(turn: RealTurn, mode: Mode) -> int:
    """Characters of the reply fed, in earlier deltas, when text was first released."""
    gate, fed = Gate(replace(turn.start, mode=mode)), 0
    for delta in MARKER:
        gate.feed(delta)
    for delta in turn.deltas:
        if gate.feed(delta):
            break
        fed += len(delta)
    return fed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=["nemo"])
    options = parser.parse_args()

    turns = real_turns(options.data)
    timed = [turn for turn in turns if turn.about_400_deltas]
    deltas = sum(len(turn.deltas) for turn in timed)
    measured = {}
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        for mode in (Mode.LIVE, Mode.GUARDED):
            seconds = [fresh.apply(cpu_seconds, (turns, mode)) for _ in range(options.rounds)]
            measured[f"Trueloom, {mode}"] = seconds, [withheld(turn, mode) for turn in timed]
    request = {"replies": [t.deltas for t in timed], "pattern": PATTERN, "rounds": options.rounds}
    for name in options.peers:
        answer = run_peer(name, Path(__file__).with_name(f"peer_{name}.py"), request)
        measured[PEERS[name]] = answer["seconds"], answer["withheld"]

    print(f"{len(timed)} real replies, {deltas / len(timed):.0f} deltas on average.\n")
    base = NEMO if NEMO in measured else "Trueloom, live"
    floor = statistics.median(measured[base][0])
    print_table(
        ("Gate", "CPU a delta (µs)", f"Against {base}", "Characters withheld (median)"),
        [
            (
                label,
                f"{statistics.median(seconds) / deltas * 1e6:.2f}",
                f"{statistics.median(seconds) / floor:.2f}",
                f"{statistics.median(held):.0f}",
            )
            for label, (seconds, held) in measured.items()
        ],
    )


if __name__ == "__main__":
    main()
