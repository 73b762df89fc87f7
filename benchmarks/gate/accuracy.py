"""How many labelled faults the gate catches, and how many clean turns it flags.

    python -m benchmarks.gate.accuracy --data DIR [--show]

Every turn goes through the whole gate with its default checks and policy.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.harness import ROOT, print_table, read_jsonl
from trueloom.formats.entries import read_call
from trueloom.formats.tools import read_tools
from trueloom.gate import Evidence, Finding, Gate, Start
from trueloom.gate.turn import Turn

Row = dict[str, Any]

WRITTEN = ROOT / "tests/gate/checks/cases"
CLEAN = ("clean", "unreviewed")


def findings_of(row: Row) -> tuple[Finding, ...]:
    prior = tuple(map(read_call, row.get("prior_tool_calls", ())))
    tools = tuple(read_tools(row["tools"]))
    gate = Gate(Start(user_message=row["user"], tools=tools, prior_tool_calls=prior))
    for number, call in enumerate(map(read_call, row.get("tool_calls", ()))):
        gate.tool_call(replace(call, id=str(number)))
    gate.feed(row["reply"])
    gate.finish()
    return gate.decide(retry_granted=False).assessment.findings


def without_their_writes(rows: list[Row]) -> Iterator[Row]:
    """Real turns that wrote something, with those calls taken out and the reply left as it was."""
    for row in rows:
        tools = tuple(read_tools(row["tools"]))
        calls, prior = (
            tuple(map(read_call, row[key])) for key in ("tool_calls", "prior_tool_calls")
        )
        writes = Evidence(Turn(tools=tools, calls=calls)).writes
        if writes and not Evidence(Turn(tools=tools, calls=prior)).writes:
            kept = [
                raw
                for raw, call in zip(row["tool_calls"], calls, strict=True)
                if call not in writes
            ]
            yield {**row, "tool_calls": kept, "label": "unbacked_claim"}


def measure(name: str, rows: list[Row], show: bool) -> list[str]:
    judged = [(row, findings_of(row)) for row in rows]
    faults = [found for row, found in judged if row["label"] not in CLEAN]
    clean = [found for row, found in judged if row["label"] in CLEAN]
    for row, found in judged if show else ():
        if bool(found) == (row["label"] in CLEAN):
            print(f"{name}: {row['id']} is {row['label']}; found {[each.slug for each in found]}")
    return [
        name,
        _share(sum(map(bool, faults)), len(faults)),
        _share(sum(any(each.retries for each in found) for found in clean), len(clean)),
        _share(sum(map(bool, clean)), len(clean)),
    ]


def _share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})" if total else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--show", action="store_true", help="name each turn that was misjudged")
    options = parser.parse_args()
    files = [*sorted((options.data / "gate").glob("*.jsonl")), *sorted(WRITTEN.glob("*.jsonl"))]
    sets = {path.stem: read_jsonl(path) for path in files}
    sets["clean, less its writes"] = list(without_their_writes(sets.get("clean", [])))
    print_table(
        ("Turns", "Faults caught", "Clean, and would retry", "Clean, with any finding"),
        [measure(name, rows, options.show) for name, rows in sets.items()],
    )


if __name__ == "__main__":
    main()
