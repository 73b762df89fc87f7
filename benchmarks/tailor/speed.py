"""FitTurn over gRPC, sermon included, beside semantic-router in process and at its defaults.

Time is the median of a call. CPU is the mean, in the tailor's process or the peer's.
"""

import argparse
import random
import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.harness import print_table, read_jsonl
from benchmarks.tailor.driving import Rows, Tenant, semantic_router, tailor

_WARM_UP = 20


class Cost(NamedTuple):
    seconds: float
    cpu: float


def cost_of_fitting(tenant: Tenant, messages: Sequence[str]) -> Cost:
    def timed(number: int, message: str) -> float:
        context = {"conversation_id": f"conversation-{number}", "turn_id": "1"}
        started = time.perf_counter()
        tenant.fit(message, context=context)
        return time.perf_counter() - started

    server, turns = psutil.Process(tenant.server_pid), list(enumerate(messages))
    for turn in turns[:_WARM_UP]:
        timed(*turn)
    before = sum(server.cpu_times()[:2])
    seconds = [timed(*turn) for turn in turns[_WARM_UP:]]
    return Cost(statistics.median(seconds), (sum(server.cpu_times()[:2]) - before) / len(seconds))


def cost_to_peer(answers: Rows) -> Cost:
    seconds, cpu = ([answer[key] for answer in answers[_WARM_UP:]] for key in Cost._fields)
    return Cost(statistics.median(seconds), statistics.mean(cpu))


def repeated(tools: Rows, count: int) -> Rows:
    """The same tools again under made-up servers."""
    return [{**tools[n % len(tools)], "server": f"s{n // len(tools)}"} for n in range(count)]


def cells(ours: Cost, peer: Cost) -> list[str]:
    return [
        f"{figure:.2f}"
        for mine, theirs in zip(ours, peer, strict=True)
        for figure in (1000 * mine, 1000 * theirs, mine / theirs)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--turns", type=int, default=400)
    parser.add_argument("--large", type=int, help="also measure a catalogue of this many tools")
    arguments = parser.parse_args()
    data = arguments.data / "tailor"
    tools, examples, queries = (
        read_jsonl(data / f"toole/{name}.jsonl") for name in ("tools", "examples", "queries")
    )
    rules = read_jsonl(data / "sharc/rules.jsonl")[:200]
    sample = random.Random(0).sample(queries, arguments.turns + _WARM_UP)
    messages = [row["message"] for row in sample]

    bare, taught = map(cost_to_peer, semantic_router(tools, [[], examples], messages))
    with tailor() as new_tenant:
        tenant = new_tenant().load(tools, rules=rules)
        rows = [[f"{len(tools)} tools", *cells(cost_of_fitting(tenant, messages), bare)]]
        tenant.load(examples=examples)
        rows.append(["with examples", *cells(cost_of_fitting(tenant, messages), taught)])
        if arguments.large:
            tenant = new_tenant().load(repeated(tools, arguments.large), rules=rules)
            label = f"{arguments.large:,} tools, beside the peer's {len(tools)}"
            rows.append([label, *cells(cost_of_fitting(tenant, messages), bare)])
    header = ("ms", "semantic-router ms", "ratio", "CPU ms", "semantic-router CPU ms", "CPU ratio")
    print_table((f"FitTurn, {len(rules)} rules", *header), rows)


if __name__ == "__main__":
    main()
