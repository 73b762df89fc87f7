"""What the router remembers: fading counts of good and bad replies, by model and subject.

A subject's counts fade only as new verdicts on that subject arrive. So a quiet tenant or a rare
task forgets nothing overnight, and a model that is no longer picked drifts back to "unknown" and
gets another chance. That is why no model is ever shut out.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

# A verdict counts half after this many later ones on its subject.
HALF_LIFE = 200
_FADE = 0.5 ** (1 / HALF_LIFE)
# Less weight than this moves no estimate. Dropping it bounds a subject, whatever callers send.
_NEGLIGIBLE = 0.01


class Topic(StrEnum):
    """What a subject's counts are about."""

    FIRST_ANSWERS = "first_answers"
    TASK = "task"
    RETRIES = "retries"
    RETRIES_AFTER = "retries_after"
    SENTINEL = "sentinel"


class Subject(NamedTuple):
    """A topic, narrowed to one task or to the model that failed where the topic asks for it."""

    topic: Topic
    name: str = ""


FIRST_ANSWERS = Subject(Topic.FIRST_ANSWERS)
SENTINEL = Subject(Topic.SENTINEL)
# Counted not by model, but by whether the retry asked the same model or another.
RETRIES = Subject(Topic.RETRIES)


def retry_kind(model: str, failed_model: str) -> str:
    return "same" if model == failed_model else "other"


class ReplyTally(NamedTuple):
    good: float = 0.0
    bad: float = 0.0

    @property
    def total(self) -> float:
        return self.good + self.bad

    def rate(self, prior: float, weight: float) -> float:
        """The share that was good, as if `weight` more verdicts had come in at the prior rate."""
        return (self.good + prior * weight) / (self.total + weight)


@dataclass(frozen=True, slots=True)
class Lesson:
    """What one verdict teaches. It names no conversation and holds no text."""

    task: str
    model: str
    clean: bool
    failed_model: str | None = None
    sentinel_followed: bool | None = None

    def counts(self) -> list[tuple[Subject, str, bool]]:
        """Each subject that this bears on, the entry to count under, and whether it was good."""
        if self.failed_model is None:
            entries = [(FIRST_ANSWERS, self.model), (Subject(Topic.TASK, self.task), self.model)]
        else:
            entries = [
                (RETRIES, retry_kind(self.model, self.failed_model)),
                (Subject(Topic.RETRIES_AFTER, self.failed_model), self.model),
            ]
        counts = [(subject, entry, self.clean) for subject, entry in entries]
        if self.sentinel_followed is not None:
            counts.append((SENTINEL, self.model, self.sentinel_followed))
        return counts


@dataclass(slots=True)
class Experience:
    """One tenant's tallies, or as many of its subjects as the job in hand needs."""

    subjects: dict[Subject, Mapping[str, ReplyTally]] = field(default_factory=dict)

    def tally(self, subject: Subject, entry: str) -> ReplyTally:
        return self.subjects.get(subject, {}).get(entry, ReplyTally())

    def learn(self, *lessons: Lesson) -> None:
        """Takes lessons oldest first. Many at once come to the same as one by one, for less."""
        verdicts = defaultdict(list)
        for lesson in lessons:
            for subject, entry, good in lesson.counts():
                verdicts[subject].append((entry, good))
        for subject, its_verdicts in verdicts.items():
            self.subjects[subject] = _after(self.subjects.get(subject, {}), its_verdicts)

    def sentinel_compliance(self, model: str) -> float | None:
        tally = self.tally(SENTINEL, model)
        return tally.good / tally.total if tally.total else None


def _after(
    tallies: Mapping[str, ReplyTally], verdicts: list[tuple[str, bool]]
) -> dict[str, ReplyTally]:
    added: dict[tuple[str, bool], float] = defaultdict(float)
    weight = 1.0
    for verdict in reversed(verdicts):
        added[verdict] += weight
        weight *= _FADE
    # The weight is now that of whatever came before all of these.
    known = {entry: ReplyTally() for entry, _ in added} | dict(tallies)
    faded = {
        entry: ReplyTally(good * weight + added[entry, True], bad * weight + added[entry, False])
        for entry, (good, bad) in known.items()
    }
    return {entry: tally for entry, tally in faded.items() if tally.total > _NEGLIGIBLE}
