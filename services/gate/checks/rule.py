"""The form of a built-in rule: what it looks at, when it fires, and its named exceptions.

Its slug, its default policy and its wording are in `vocabulary/rules.toml`, under its name.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from trueloom.gate.checks.seen import Seen
from trueloom.gate.turn import Finding
from trueloom.gate.vocabulary import table

Test = Callable[[Any, Seen], object]
"""Given what a rule looks at. What a rule's test gives, or the first of a list, fills its `{}`."""


class Span(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


Spans = Callable[[Seen], Iterable[Span]]


@dataclass(frozen=True, slots=True)
class Rule:
    when: Test
    on: frozenset[str] | Spans
    """The acts whose statements it looks at, or a function that gives it other spans."""
    unless: Sequence[Test]
    most: int
    """How many spans it weighs, which bounds the cost of a reply that loops."""
    slug: str
    """Empty for a hint."""
    evidence: str
    coaching: str
    records: bool = False
    last_step: bool = False

    @property
    def name(self) -> str:
        return self.when.__name__

    def rulings(self, spans: Sequence[Span], seen: Seen) -> Iterator["Ruling"]:
        if self.last_step and (first := seen.turn.last_step):
            spans = [span for span in spans if span.end > first]
        for span in spans[: self.most]:
            if detail := self.when(span, seen):
                excuse = next((test for test in self.unless if test(span, seen)), None)
                first_of = detail[0] if isinstance(detail, list) else detail
                told, advice = (t.format(first_of) for t in (self.evidence, self.coaching))
                found = Finding(self.slug, span.start, span.end, told, advice, not self.records)
                yield Ruling(self, found, excuse.__name__ if excuse else "")


@dataclass(frozen=True, slots=True)
class Ruling:
    """A rule's test held for a span."""

    rule: Rule
    finding: Finding
    exception: str
    """The name of the exception for which the rule stood down, if it did."""


RULES: list[Rule] = []


def rule(
    on: str | tuple[str, ...] | Spans, *unless: Test, most: int = 100
) -> Callable[[Test], Test]:
    """Adds the function under it to `RULES`. It stands down where any of `unless` holds."""

    def add(when: Test) -> Test:
        slug, group = next(each for each in table("rules").items() if when.__name__ in each[1])
        told = {"coaching": group["coaching"], **group[when.__name__]}
        spans = on if callable(on) else frozenset(on.split() if isinstance(on, str) else on)
        RULES.append(Rule(when, spans, unless, most, "" if slug == "hint" else slug, **told))
        return when

    return add


@dataclass(frozen=True, slots=True)
class Place:
    start: int
    end: int


def the_ending(seen: Seen) -> list[Place]:
    """The last step of a finished reply, for rules about the reply as a whole."""
    turn = seen.turn
    last = Place(min(turn.last_step, len(turn.reply) - 1), len(turn.reply))
    return [last] if turn.whole and turn.reply.strip() else []
