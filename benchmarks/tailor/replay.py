"""Replays ToolE as live traffic on a catalogue with no examples, and counts model-tier calls.

The labels stand in for two models. As the model tier they name the right tool if it is on the
shortlist. As the agent they call the right tool if it was routed.
"""

import argparse
import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.harness import print_table, read_jsonl
from benchmarks.tailor.driving import Rows, Tenant, best_first, recall, tailor, wrongly_given
from tests.tailor.endpoints import Endpoint, answer_with
from trueloom.tailor.v1 import turn_pb2

_STRETCHES = 8


@dataclass
class Labels:
    """Answers for whichever row is being replayed."""

    tools: list[str]

    def __call__(self, body: dict[str, Any]) -> Any:
        shown = body["messages"][-1]["content"]
        aliases = (re.sub(r"[^\w-]+", "_", name) for name in self.tools)
        return answer_with([alias for alias in aliases if f'name="{alias}"' in shown])


def play(tenant: Tenant, labels: Labels, number: int, row: dict[str, Any]) -> list[str]:
    labels.tools = row["tools"]
    context = {"conversation_id": f"conversation-{number}", "turn_id": "1"}
    fitted = tenant.fit(row["message"], context=context)
    calls = [{"name": tool.tool.name} for tool in fitted.tools if tool.name in row["tools"]]
    report = turn_pb2.ReportToolUseRequest(context=context, tool_calls=calls)
    tenant.stub.ReportToolUse(report, metadata=tenant.metadata)
    return best_first(fitted)


def replay(tools: Rows, traffic: Rows) -> None:
    labels, table, size = Labels([]), [], len(traffic) // _STRETCHES
    with (
        Endpoint(labels) as model,
        tailor(
            tailor_model_url=model.url, tailor_model="labels", tailor_model_timeout_seconds=60
        ) as new_tenant,
    ):
        tenant = new_tenant().load(tools)
        for start in range(0, size * _STRETCHES, size):
            rows, before = traffic[start : start + size], len(model.requests)
            found = [play(tenant, labels, number, row) for number, row in enumerate(rows, start)]
            asked = (len(model.requests) - before) / size
            shares = asked, recall(found, rows), wrongly_given(found, rows)
            table.append((f"{start + 1} to {start + size}", *(f"{s:.3f}" for s in shares)))
        untaught, before = new_tenant().load(tools), len(model.requests)
        found = []
        for row in rows:
            labels.tools = row["tools"]
            found.append(best_first(untaught.fit(row["message"])))
        shares = (
            (len(model.requests) - before) / size,
            recall(found, rows),
            wrongly_given(found, rows),
        )
        table.append(("the last stretch, with nothing learned", *(f"{s:.3f}" for s in shares)))
    print_table(("Turns", "asked the model", "recall@5", "no-tool messages given tools"), table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--with-examples", action="store_true", help="replay the examples file too")
    arguments = parser.parse_args()
    toole = arguments.data / "tailor/toole"
    traffic = read_jsonl(toole / "queries.jsonl")
    if arguments.with_examples:
        traffic += read_jsonl(toole / "examples.jsonl")
    random.Random(0).shuffle(traffic)
    replay(read_jsonl(toole / "tools.jsonl"), traffic)


if __name__ == "__main__":
    main()
