"""Runs one family of benchmarks, each in a process of its own and one at a time."""

import argparse
import subprocess
import sys
from pathlib import Path

FAMILIES = {
    "speed": (
        "gate.in_process",
        "gate.streaming",
        "gate.memory",
        "gate.scaling",
        "retry.report_rate",
        "tailor.speed",
        "recall.speed",
        "recall.scale",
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
    parser.add_argument("--data", type=Path, required=True)
    options = parser.parse_args()
    if not (options.data / "gate/clean.jsonl").exists():
        parser.error("give the folder of public data that docs/performance.md describes")
    failed = []
    for name in FAMILIES[options.family]:
        print(f"## {name}\n", flush=True)
        command = [sys.executable, "-m", f"benchmarks.{name}", "--data", str(options.data)]
        if subprocess.run(command).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
