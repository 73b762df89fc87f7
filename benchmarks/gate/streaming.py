"""Server CPU a message for `StreamReply`, beside a bare grpc.aio echo of the same messages.

Real turns go one delta to a message, 16 streams at a time. The gate is charged for everything,
checks, report, metrics and spans included. Rounds alternate between the two servers.
"""

import argparse
import statistics
from pathlib import Path

import uvloop

from benchmarks.gate import servers
from benchmarks.gate.replies import real_turns
from benchmarks.harness import print_table


def microseconds(target: servers.Target, turns: list[list[bytes]]) -> float:
    began = target.cpu_seconds()
    uvloop.run(servers.run_turns(target, iter(turns)))
    return (target.cpu_seconds() - began) / sum(map(len, turns)) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()

    real = real_turns(options.data)
    turns = [servers.messages(t, f"t{n}") for n, t in enumerate(real) if t.about_400_deltas]
    warm_up = [servers.messages(t, "warm") for t in real[::20] if not t.about_400_deltas]
    with servers.gate() as gate, servers.echo() as echo:
        for target in (gate, echo):
            microseconds(target, warm_up)
        rounds = [
            (microseconds(gate, turns), microseconds(echo, turns)) for _ in range(options.rounds)
        ]

    ratios = sorted(ours / floor for ours, floor in rounds)
    ours, floor = map(statistics.median, zip(*rounds, strict=True))
    print(f"{sum(map(len, turns)):,} messages a round, in {len(turns)} real turns.\n")
    spread = f"{statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
    print_table(
        ("Server", "CPU a message (µs)", "Against the echo"),
        [("StreamReply", f"{ours:.1f}", spread), ("Bare echo", f"{floor:.1f}", "1")],
    )


if __name__ == "__main__":
    main()
