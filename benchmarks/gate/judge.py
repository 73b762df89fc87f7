"""`trueloom gate label` with a real local model, on turns whose labels are known.

Half of the sample is at fault, and the judge is given no label. The turns are short ones, which a
CPU can read in seconds.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.chat import llama
from benchmarks.harness import print_table

LONGEST_ROW = 1500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="The folder of the public data.")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--turns", type=int, default=20)
    parser.add_argument("--out", type=Path, help="Keep the labels here, and resume from them.")
    options = parser.parse_args()
    files = (options.data / "gate" / name for name in ("faults.jsonl", "clean.jsonl"))
    lines = [line for file in files for line in file.read_bytes().splitlines()]
    rows = sample([json.loads(line) for line in lines if len(line) < LONGEST_ROW], options.turns)
    with tempfile.TemporaryDirectory() as folder, llama.serving(options.model, seed=1) as url:
        out = options.out or Path(folder, "labels.jsonl")
        hidden = ("label", "label_origin", "source")
        turns = [{name: row[name] for name in row if name not in hidden} for row in rows]
        command = [sys.executable, "-m", "trueloom", "gate", "label", "-", "--url", url]
        command += ["--out", str(out), "--timeout", "600"]
        subprocess.run(command, input=json.dumps(turns), text=True, check=True)
        judged = {row["id"]: row["label"] for row in map(json.loads, out.read_text().splitlines())}
    counts = Counter((kind(row["label"]), kind(judged.get(row["id"]))) for row in rows)
    verdicts = ("fault", "clean", "discarded")
    table = [(known, *(counts[known, said] for said in verdicts)) for known in verdicts[:2]]
    print_table(["Known as", "Judged a fault", "Judged clean", "Discarded"], table)


def sample(rows: list[dict[str, str]], count: int) -> list[dict[str, str]]:
    halves = ([row for row in rows if kind(row["label"]) == known] for known in ("fault", "clean"))
    return [row for half in halves for row in random.Random(1).sample(half, count // 2)]


def kind(label: str | None) -> str:
    return "discarded" if label is None else "clean" if label == "clean" else "fault"


if __name__ == "__main__":
    main()
