"""Fits the ranking's weights on all conversations but one, and scores them on that one."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.harness import print_table
from benchmarks.recall.driver import Rows, model_files, read_locomo
from trueloom.recall.domain.search import question, ranking, signals
from trueloom.recall.domain.search.index import Index, IndexEntry, Passage
from trueloom.search.encoder import Encoder

# No note of a conversation stands alone, so these say nothing about those weights.
WEIGHTS = {name: weight for name, weight in ranking.WEIGHTS.items() if "alone" not in name}


@dataclass(frozen=True)
class Case:
    space: str
    signals: np.ndarray
    """A row for each note of the space."""
    evidence: np.ndarray
    """Sums to 1 over the notes that answer."""

    def recall_at_ten(self, weights: np.ndarray) -> float:
        return float(self.evidence[np.argsort(-self.signals @ weights)[:10]].sum())


def cases(notes: Rows, questions: Rows) -> Iterator[Case]:
    encode = Encoder(model_files()).encode
    for space in dict.fromkeys(note["space"] for note in notes):
        index, rows = Index(0), [note for note in notes if note["space"] == space]
        for number, row in enumerate(rows):
            passage, time = (
                Passage(row["text"], encode(row["text"])),
                datetime.fromisoformat(row["at"]),
            )
            index.put(IndexEntry(number, row["speaker"], time, row["thread"], [passage]))
        for asked in (row for row in questions if row["space"] == space):
            read = question.read(asked["question"], index.handles.__contains__, date.today())
            columns = signals.gather([index], read, encode(read.topic)[None]).signals
            answers = np.array([row["id"] in asked["evidence"] for row in rows])
            matrix = np.stack([getattr(columns, name) for name in WEIGHTS], axis=1)
            yield Case(space, matrix.astype(np.float64), answers / answers.sum())


def fit(training: Sequence[Case]) -> np.ndarray:
    """Newton's method on the softmax likelihood of the evidence, with a unit Gaussian prior."""
    weights = np.zeros(len(WEIGHTS))
    for step in (0.3,) * 5 + (1.0,) * 6:
        gradient, curvature = weights.copy(), np.eye(len(weights))
        for case in training:
            totals = case.signals @ weights
            odds = np.exp(totals - totals.max())
            odds /= odds.sum()
            centred = case.signals - odds @ case.signals
            gradient += case.signals.T @ (odds - case.evidence)
            curvature += centred.T @ (centred * odds[:, None])
        weights -= step * np.linalg.solve(curvature, gradient)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    everything = list(cases(*read_locomo(parser.parse_args().data)))
    rows, held_out = [], []
    for space in dict.fromkeys(case.space for case in everything):
        weights = fit([case for case in everything if case.space != space])
        scores = [case.recall_at_ten(weights) for case in everything if case.space == space]
        held_out += scores
        rows.append((space, f"{mean(scores):.3f}", *(f"{weight:.2f}" for weight in weights)))
    rows.append(("each in turn", f"{mean(held_out):.3f}", *("" for _ in WEIGHTS)))
    for name, weights in (
        ("none", fit(everything)),
        ("none, as shipped", np.array([*WEIGHTS.values()])),
    ):
        score = mean(case.recall_at_ten(weights) for case in everything)
        rows.append((name, f"{score:.3f}", *(f"{weight:.2f}" for weight in weights)))
    print_table(["held out", "recall@10", *WEIGHTS], rows)


if __name__ == "__main__":
    main()
