"""What training on a team's own labels buys, and what it costs.

    python -m benchmarks.gate.learning --data DIR

Each source is left out of the default detector, which is fitted again. Its tasks are split in half
at random, a detector is trained on one half, and the whole gate is tried on the other. The rules
were tuned on these sources, so each trial also runs with every rule's finding hidden, as for an
agent whose faults no rule can read.
"""

import argparse
import json
import math
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import astuple, replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.gate.turns import public_cases
from benchmarks.harness import print_table, read_jsonl
from scripts.fit_detector import FINDINGS, fit_on
from trueloom.cli.gate.labelled import examples_of
from trueloom.cli.gate.local import LocalGate
from trueloom.gate.detector.model import Detector
from trueloom.gate.detector.thresholds import Budget, Thresholds
from trueloom.gate.detector.training import Example, judged_from, odds_by_signals, tally, train

FILES = ("gate/clean", "gate/faults", "gate/recent")
SOURCES = {"workbench": (0, 10, 20, 50, None), "tau2-spanish": (0, None)}
SPLITS = 10


def unread(example: Example) -> Example:
    signals = {name: 1.0 for name in example.signals if name not in FINDINGS}
    return replace(example, signals=signals, flagged=False, acted=False)


def tried(detector: Detector, examples: Sequence[Example]) -> list[float]:
    wording = np.array(detector._wording)
    odds = np.array([odds_by_signals(detector, each.signals) for each in examples])
    if len(wording):
        odds += [wording[each.buckets].sum() / math.sqrt(len(each.buckets)) for each in examples]
    at = Thresholds(detector._flag_from, detector._act_from, detector._trust_below)
    faults = sum(each.faulty for each in examples)
    totals = (faults, faults, len(examples) - faults, len(examples) - faults)
    counts = astuple(tally(judged_from(examples), odds, at))
    return [count / total for count, total in zip(counts, totals, strict=True)]


def trial(
    examples: Sequence[Example], default: Detector, faults: int | None, seed: int
) -> list[float]:
    """Train on half the tasks, or as many more as hold enough labels. None takes every fault."""
    chance = random.Random(seed)
    groups = list(dict.fromkeys(each.group for each in examples))
    chance.shuffle(groups)
    needed, seen = max(faults or 0, 10), set(groups[: len(groups) // 2])
    for group in groups:
        labels = [each.faulty for each in examples if each.group in seen]
        if labels.count(True) < needed or labels.count(False) < 50:
            seen.add(group)
    own = [each for each in examples if each.group in seen]
    labelled = [e for e in own if e.faulty]
    some = [e for e in own if not e.faulty] + chance.sample(labelled, faults or len(labelled))
    detector = default if faults == 0 else train(some, Budget(), default).detector
    return tried(detector, [each for each in examples if each.group not in seen])


def curve(data: Path) -> None:
    rows = []
    for source, sizes in SOURCES.items():
        default = fit_on(data, without_source=source)
        cases = [case for case in public_cases(data, FILES) if case.row.text("source") == source]
        examples = list(examples_of(cases, LocalGate(detector=default)))
        for rules, some in (("as shipped", examples), ("hidden", list(map(unread, examples)))):
            for faults in sizes if rules == "hidden" else (0, None):
                means = np.mean([trial(some, default, faults, seed) for seed in range(SPLITS)], 0)
                size = "half" if faults is None else str(faults)
                rows.append([source, rules, size, *(f"{mean:.1%}" for mean in means)])
    outcomes = ("Faults flagged", "Faults acted on", "Clean flagged", "Clean acted on")
    print_table(("Source", "Rules", "Faults labelled", *outcomes), rows)


def cost(data: Path, turns: int) -> None:
    rows = [row for name in FILES for row in read_jsonl(data / f"{name}.jsonl")]
    random.Random(0).shuffle(rows)
    measured = []
    with tempfile.TemporaryDirectory() as folder:
        with (labels := Path(folder) / "labels.jsonl").open("w") as file:
            for number, row in enumerate(islice(cycle(rows), turns)):
                own = {"id": number, "group": row["id"], "reply": f"{row['reply']}\n{number}"}
                print(json.dumps(row | own), file=file)
        for command in (("check",), ("train", "--out", folder)):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            run = (sys.executable, "-m", "trueloom", "gate", *command, labels, "--json")
            subprocess.run(run, check=True, capture_output=True)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            measured.append((command[0], sum(after[:2]) - sum(before[:2]), after.ru_maxrss / 1024))
    print_table(
        (f"{turns:,} turns", "CPU (s)", "Against check", "Peak memory (MB)"),
        [(name, f"{s:.0f}", f"{s / measured[0][1]:.2f}", f"{mb:.0f}") for name, s, mb in measured],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cost", action="store_true", help="time 10,000 turns, in place of this")
    options = parser.parse_args()
    if options.cost:
        cost(options.data, 10_000)
    else:
        curve(options.data)


if __name__ == "__main__":
    main()
