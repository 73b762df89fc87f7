"""Runs one family of benchmarks, each in a process of its own and one at a time.

Any other flag is passed on, if it is written as --flag=value.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks.spread import merged

FAMILIES = {
    "speed": (
        "gate.in_process",
        "gate.streaming",
        "gate.memory",
        "gate.scaling",
        "gate.logs",
        "retry.report_rate",
        "console.scale",
        "tailor.speed",
        "recall.speed",
        "recall.scale",
        "tenants.flood",
        "proxy.speed",
    ),
    "quality": (
        "gate.accuracy",
        "retry.router",
        "tailor.quality",
        "tailor.replay",
        "recall.retrieval",
        "recall.lift",
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=FAMILIES)
    parser.add_argument("names", nargs="*", help="only these of the family")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--runs", type=int, help="3 for speed and 1 for quality, if not given")
    options, others = parser.parse_known_intermixed_args()
    if not (options.data / "gate/clean.jsonl").exists():
        parser.error("give the folder of public data that docs/performance.md describes")
    runs = options.runs or (3 if options.family == "speed" else 1)
    names = options.names or FAMILIES[options.family]
    flags = ["--data", str(options.data), *others]
    if failed := [name for name in names if not report(name, flags, runs)]:
        sys.exit(f"These failed: {', '.join(failed)}.")


def report(name: str, flags: list[str], runs: int) -> bool:
    print(f"## {name}" + f": the median and range of {runs} runs" * (runs > 1), flush=True)
    command = [sys.executable, "-m", f"benchmarks.{name}", *flags]
    outputs = []
    for _ in range(runs):
        run = subprocess.run(command, stdout=subprocess.PIPE, text=True)
        if run.returncode:
            print(run.stdout, flush=True)
            return False
        outputs.append(run.stdout)
    print(f"\n{merged(outputs)}", flush=True)
    return True


if __name__ == "__main__":
    main()
