"""`SearchNotes` over gRPC beside mem0's search in process, with the same embedder, on LoCoMo."""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import print_table
from benchmarks.recall.driver import fresh_recall, read_locomo, run_mem0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--every", type=int, default=1, help="ask only every Nth question")
    options = parser.parse_args()
    notes, questions = read_locomo(options.data)
    questions, ours = questions[:: options.every], []
    with fresh_recall() as recall:
        recall.store(notes)
        for question in questions:
            started = time.perf_counter()
            recall.search(question["space"], question["question"])
            ours.append(time.perf_counter() - started)
    _, theirs = run_mem0(notes, questions)
    rows = [
        (
            label,
            *(f"{1000 * value:.1f}" for value in np.percentile(seconds, [50, 95])),
            f"{np.median(seconds) / np.median(theirs):.2f}",
        )
        for label, seconds in (("SearchNotes over gRPC", ours), ("mem0", theirs))
    ]
    print_table([f"{len(questions)} searches", "median ms", "p95 ms", "median / mem0"], rows)


if __name__ == "__main__":
    main()
