"""How many labelled faults the gate catches, and how many clean turns it flags.

    python -m benchmarks.gate.accuracy --data DIR

Every turn goes through the whole gate with its default checks, policy and detector.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from benchmarks.gate.turns import is_kept_back, public_cases
from benchmarks.harness import print_table
from trueloom.cli.gate.cases import Case
from trueloom.cli.gate.local import LocalGate

COLUMNS = (
    *("Faults flagged", "Faults acted on", "Clean flagged", "Clean acted on"),
    "Faults in the most suspicious fifth",
)


def measure(cases: Sequence[Case], gate: LocalGate) -> list[str]:
    results = [(case.label != "clean", gate.check(case)) for case in cases]
    shares = []
    for faulty in (True, False):
        part = [result for is_fault, result in results if is_fault == faulty]
        flagged = sum(bool(set(result.slugs) - {"off_spec"}) for result in part)
        shares += [share(flagged, len(part)), share(sum(r.faulty for r in part), len(part))]
    # A tie goes against the detector.
    ranked = sorted(results, key=lambda each: (-each[1].suspicion, each[0]))
    faults = sum(is_fault for is_fault, _ in results)
    on_top = sum(is_fault for is_fault, _ in ranked[: len(ranked) // 5])
    return [*shares, share(on_top, faults) if faults < len(results) else ""]


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})" if total else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data, gate, rows = parser.parse_args().data, LocalGate(), []
    for name in ("gate/recent", "gate/faults", "gate/clean"):
        cases = list(public_cases(data, [name]))
        for kept_back, part in ((True, "kept back"), (False, "tuned on")):
            some = [case for case in cases if is_kept_back(case) == kept_back]
            rows.append([f"{name}, {part}", *measure(some, gate)])
    rows.append(["coding/turns", *measure(list(public_cases(data, ["coding/turns"])), gate)])
    print_table(("Turns", *COLUMNS), rows)


if __name__ == "__main__":
    main()
