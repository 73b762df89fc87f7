"""Scores the router on a table of which models got which questions right.

Each seed shuffles the questions and starts from nothing. A picker sees only the result of the model
that it picked. After a wrong first answer it picks once more.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Protocol

from benchmarks.harness import print_table, read_jsonl
from trueloom.retry.domain.experience import Experience, Lesson
from trueloom.retry.domain.policy import Model
from trueloom.retry.domain.router import RoutingQuestion, route
from trueloom.retry.domain.tasks import GENERAL


@dataclass(frozen=True)
class Row:
    task: str
    right: dict[str, bool]


class Picker(Protocol):
    def pick(self, question: RoutingQuestion) -> str: ...

    def learn(self, question: RoutingQuestion, model: str, right: bool) -> None: ...


class Trueloom:
    def __init__(self, rows: Sequence[Row], chance: random.Random) -> None:
        self._models = [Model(name) for name in rows[0].right]
        self._experience, self._chance = Experience(), chance

    def pick(self, question: RoutingQuestion) -> str:
        return route(question, self._models, self._experience, self._chance).model

    def learn(self, question: RoutingQuestion, model: str, right: bool) -> None:
        self._experience.learn(Lesson(question.task, model, right, question.failed_model))


class AtRandom:
    def __init__(self, rows: Sequence[Row], chance: random.Random) -> None:
        self._models, self._chance = list(rows[0].right), chance

    def pick(self, question: RoutingQuestion) -> str:
        return self._chance.choice(self._models)

    def learn(self, question: RoutingQuestion, model: str, right: bool) -> None:
        pass


class PlainThompson:
    """A Beta(1, 1) for each task and model, which retries draw from and add to like any turn."""

    def __init__(self, rows: Sequence[Row], chance: random.Random) -> None:
        self._models, self._chance = list(rows[0].right), chance
        self._seen: dict[tuple[str, str], Counter[bool]] = defaultdict(Counter)

    def pick(self, question: RoutingQuestion) -> str:
        def draw(model: str) -> float:
            seen = self._seen[question.task, model]
            return self._chance.betavariate(seen[True] + 1, seen[False] + 1)

        return max(self._models, key=draw)

    def learn(self, question: RoutingQuestion, model: str, right: bool) -> None:
        self._seen[question.task, model][right] += 1


class Hindsight:
    """Has read the table: the best model overall, then the best on the questions that it misses."""

    def __init__(self, rows: Sequence[Row], _: random.Random) -> None:
        self._first = best_model(rows)
        self._second = best_model([row for row in rows if not row.right[self._first]] or rows)

    def pick(self, question: RoutingQuestion) -> str:
        return self._second if question.failed_model else self._first

    def learn(self, question: RoutingQuestion, model: str, right: bool) -> None:
        pass


MakePicker = Callable[[Sequence[Row], random.Random], Picker]


@dataclass(frozen=True)
class Pass:
    first_picks: list[str]
    first_right: float
    rescued: float


def best_model(rows: Sequence[Row]) -> str:
    return max(rows[0].right, key=lambda model: sum(row.right[model] for row in rows))


def play(picker: Picker, rows: Sequence[Row], chance: random.Random) -> Pass:
    def ask(row: Row, failed_model: str | None) -> str:
        question = RoutingQuestion(row.task, failed_model)
        model = picker.pick(question)
        picker.learn(question, model, row.right[model])
        return model

    first_picks, retries = [], []
    for row in chance.sample(rows, len(rows)):
        first_picks.append(model := ask(row, None))
        if not row.right[model]:
            retries.append(row.right[ask(row, model)])
    return Pass(first_picks, 1 - len(retries) / len(rows), fmean(retries or [0]))


def score(make: MakePicker, rows: Sequence[Row], seeds: int) -> list[str]:
    chances = [random.Random(seed) for seed in range(seeds)]
    passes = [play(make(rows, chance), rows, chance) for chance in chances]
    return [
        _mean([each.first_right for each in passes]),
        _mean([each.rescued for each in passes]),
        _mean([each.first_right + (1 - each.first_right) * each.rescued for each in passes]),
    ]


def outage(make: MakePicker, rows: Sequence[Row], seeds: int) -> list[str]:
    """The best model's share of first answers, by pass. In the second it gets everything wrong."""
    best = best_model(rows)
    broken = [Row(row.task, row.right | {best: False}) for row in rows]
    shares = []
    for seed in range(seeds):
        chance = random.Random(seed)
        picker = make(rows, chance)
        passes = [play(picker, table, chance) for table in (rows, broken, rows, rows)]
        shares.append([each.first_picks.count(best) / len(rows) for each in passes])
    return [f"{fmean(column):.2f}" for column in zip(*shares, strict=True)]


def _mean(values: list[float]) -> str:
    return f"{fmean(values):.3f} ± {stdev(values) / len(values) ** 0.5:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=20, choices=range(2, 1001), metavar="N")
    options = parser.parse_args()
    rows = [
        Row(row["task"], {model: bool(bit) for model, bit in row["scores"].items()})
        for row in read_jsonl(options.data / "retry/bfcl.jsonl")
    ]
    unlabelled = [Row(GENERAL, row.right) for row in rows]

    contenders: list[tuple[str, MakePicker, list[Row]]] = [
        ("Trueloom", Trueloom, rows),
        ("Trueloom, without task labels", Trueloom, unlabelled),
        ("Plain Thompson", PlainThompson, rows),
        ("Random", AtRandom, rows),
        ("Best model in hindsight", Hindsight, rows),
    ]
    print_table(
        ["Picker", "First answers right", "Failures rescued", "Right in the end"],
        [[name, *score(make, table, options.seeds)] for name, make, table in contenders],
    )
    print_table(
        ["The best model's share", "Healthy", "Broken", "Mended", "A pass later"],
        [
            ["Trueloom", *outage(Trueloom, rows, options.seeds)],
            ["Plain Thompson", *outage(PlainThompson, rows, options.seeds)],
        ],
    )


if __name__ == "__main__":
    main()
