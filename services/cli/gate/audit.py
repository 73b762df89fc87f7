"""Counts what `gate check` finds, in memory that does not grow with the log."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from trueloom.cli.gate.cases import Case
from trueloom.cli.gate.results import Result

_EXAMPLES = 3


@dataclass(slots=True)
class TurnCounts:
    turns: int = 0
    flagged: int = 0
    faulty: int = 0
    marked: int = 0
    slugs: Counter[str] = field(default_factory=Counter)

    def add(self, result: Result) -> None:
        self.turns += 1
        self.flagged += bool(result.findings)
        self.faulty += result.faulty
        self.marked += result.shape is not None
        self.slugs.update(result.slugs)


class Audit:
    def __init__(self) -> None:
        self.total = TurnCounts()
        self.by_model = defaultdict[str, TurnCounts](TurnCounts)
        self.examples = defaultdict[str, list[tuple[Case, Result]]](list)
        self.leads_to: dict[str, str] = {}
        self.unchecked = Counter[str]()
        self.shown = Counter[str]()
        """The faulty turns whose fault the user would have seen, by why."""
        self.only_turn: tuple[Case, Result] | None = None

    def add(self, case: Case, result: Result) -> None:
        self.only_turn = None if self.total.turns else (case, result)
        self.total.add(result)
        self.by_model[case.model].add(result)
        self.unchecked.update(result.unchecked)
        if result.why_shown:
            self.shown[result.why_shown] += 1
        for slug, finding in {finding.slug: finding for finding in result.findings}.items():
            policy = "block" if finding.blocks else "retry" if finding.retries else "record"
            self.leads_to[slug] = policy
            if len(self.examples[slug]) < _EXAMPLES:
                self.examples[slug].append((case, result))
