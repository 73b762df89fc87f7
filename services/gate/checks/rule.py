"""The form of a built-in rule: what it looks at, when it fires, and its named exceptions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

from trueloom.gate.checks.full_evidence import FullEvidence
from trueloom.gate.turn import Finding

Test = Callable[[Any, FullEvidence], object]
"""Given what a rule looks at. A rule's test may give the text for the `{}` of its evidence."""

HINT = ""
"""The slug of a rule that is too unsure to make a finding, and only informs the detector."""


class Span(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    slug: str
    on: frozenset[str] | Callable[[FullEvidence], Iterable[Span]]
    """The acts whose statements it looks at, or a function that gives it other spans."""
    when: Test
    unless: Sequence[Test]
    evidence: str
    coaching: str
    retries: bool
    """Whether it is right often enough to retry by default."""
    last_step_only: bool
    most: int
    """How many spans it weighs, which bounds the cost of a reply that loops."""

    def rulings(self, evidence: FullEvidence) -> Iterator["Ruling"]:
        for span in islice(self._spans(evidence), self.most):
            if detail := self.when(span, evidence):
                excuse = next((test for test in self.unless if test(span, evidence)), None)
                told = self.evidence.replace("{}", str(detail))
                yield Ruling(self, span.start, span.end, told, excuse.__name__ if excuse else "")

    def _spans(self, evidence: FullEvidence) -> Iterable[Span]:
        spans = self.on(evidence) if callable(self.on) else evidence.reading.of(*self.on)
        first = evidence.turn.last_step if self.last_step_only else 0
        return (span for span in spans if span.end > first or not first)


@dataclass(frozen=True, slots=True)
class Ruling:
    """A rule's test held for a span."""

    rule: Rule
    start: int
    end: int
    evidence: str
    exception: str
    """The name of the exception for which the rule stood down, if it did."""

    @property
    def finding(self) -> Finding:
        rule = self.rule
        return Finding(rule.slug, self.start, self.end, self.evidence, rule.coaching, rule.retries)


RULES: list[Rule] = []


def rule(
    slug: str,
    *,
    on: str | Callable[[FullEvidence], Iterable[Span]],
    evidence: str,
    coaching: str = "",
    unless: Sequence[Test] = (),
    retries: bool = True,
    last_step_only: bool = False,
    most: int = 100,
) -> Callable[[Test], Test]:
    """Adds the function under it to `RULES`, by its name. `on` may be acts, split by spaces."""

    def add(when: Test) -> Test:
        spans = frozenset(on.split()) if isinstance(on, str) else on
        told = (evidence, coaching, retries)
        RULES.append(Rule(when.__name__, slug, spans, when, unless, *told, last_step_only, most))
        return when

    return add


@dataclass(frozen=True, slots=True)
class Place:
    start: int
    end: int


def the_ending(evidence: FullEvidence) -> Iterator[Span]:
    """The last step of a finished reply, for rules about the reply as a whole."""
    turn = evidence.turn
    if turn.whole and turn.reply.strip():
        yield Place(min(turn.last_step, len(turn.reply) - 1), len(turn.reply))
