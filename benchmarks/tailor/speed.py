"""The median of FitTurn over gRPC, sermon included, beside semantic-router in process.

The large catalogue is ToolE's, repeated under made-up servers. The peer runs at its defaults.
"""

import argparse
import random
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.harness import print_table, read_jsonl
from benchmarks.tailor.driving import Rows, Tenant, semantic_router, tailor

_WARM_UP = 20


def median_ms(tenant: Tenant, messages: Sequence[str]) -> float:
    seconds = []
    for number, message in enumerate(messages):
        context = {"conversation_id": f"conversation-{number}", "turn_id": "1"}
        started = time.perf_counter()
        tenant.fit(message, context=context)
        seconds.append(time.perf_counter() - started)
    return 1000 * statistics.median(seconds[_WARM_UP:])


def repeated(tools: Rows, count: int) -> Rows:
    return [{**tools[n % len(tools)], "server": f"s{n // len(tools)}"} for n in range(count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--turns", type=int, default=400)
    parser.add_argument("--large", type=int, default=10_000, help="tools in the large catalogue")
    arguments = parser.parse_args()
    data = arguments.data / "tailor"
    tools, examples, queries = (
        read_jsonl(data / f"toole/{name}.jsonl") for name in ("tools", "examples", "queries")
    )
    rules = read_jsonl(data / "sharc/rules.jsonl")[:200]
    sample = random.Random(0).sample(queries, arguments.turns + _WARM_UP)
    messages = [row["message"] for row in sample]

    bare, taught = (
        1000 * statistics.median(answer["seconds"] for answer in answers[_WARM_UP:])
        for answers in semantic_router(tools, [[], examples], messages)
    )
    with tailor() as new_tenant:
        tenant = new_tenant().load(tools, rules=rules)
        results = [(f"{len(tools)} tools", median_ms(tenant, messages), bare)]
        tenant.load(examples=examples)
        results.append((f"{len(tools)} tools, with examples", median_ms(tenant, messages), taught))
        tenant = new_tenant().load(repeated(tools, arguments.large), rules=rules)
        label = f"{arguments.large:,} tools, beside the peer's {len(tools)}"
        results.append((label, median_ms(tenant, messages), bare))
    print_table(
        (f"Median ms, {len(rules)} rules", "FitTurn over gRPC", "semantic-router", "ratio"),
        [
            (name, f"{ours:.2f}", f"{peer:.2f}", f"{ours / peer:.2f}")
            for name, ours, peer in results
        ],
    )


if __name__ == "__main__":
    main()
