"""An audit as one HTML file, with the console's views and no script, that needs no server."""

import base64
import hashlib
import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from importlib.resources import files

from markupsafe import Markup

from trueloom.console.rendering import render
from trueloom.console.views.trend import Bar
from trueloom.console.views.turn import TurnView
from trueloom.retry.v1.ledger_pb2 import Turn
from trueloom.type.v1.assessment_pb2 import ACTION_DELIVER

# Of each finding, and of the turns with none. It keeps a large log's report small enough to send.
MOST_KEPT = 100
_MOST_BARS = 60
_SHEETS = ("base", "charts", "turns", "report")


@dataclass(frozen=True, slots=True)
class ReportedTurn:
    number: int
    place: str
    view: TurnView
    shown: str

    @property
    def slugs(self) -> set[str]:
        return {finding.slug for finding in self.view.turn.assessment.findings}

    @property
    def day(self) -> date | None:
        turn = self.view.turn
        return turn.create_time.ToDatetime().date() if turn.HasField("create_time") else None

    @property
    def faulty(self) -> bool:
        return any(finding.retries for finding in self.view.turn.assessment.findings)

    @property
    def withheld(self) -> bool:
        return self.view.turn.action != ACTION_DELIVER


class HtmlReport:
    """Counts every turn, and keeps the most suspicious of each kind to show."""

    def __init__(self) -> None:
        self.total: Counter[str] = Counter()
        self.by_slug: Counter[str] = Counter()
        self.by_model: dict[str, Counter[str]] = defaultdict(Counter)
        self._by_day: dict[date, Counter[str]] = defaultdict(Counter)
        self._kept: dict[str, list[tuple[float, int, ReportedTurn]]] = defaultdict(list)

    def add(self, place: str, turn: Turn, shown: str) -> None:
        """`shown` is the text that the gate would let through."""
        assessment = turn.assessment
        example = ReportedTurn(self.total["turns"] + 1, place, TurnView(turn), shown)
        counts = {
            "turns": 1,
            "faulty": int(example.faulty),
            "recorded": int(bool(assessment.findings) and not example.faulty),
            "withheld": int(example.withheld),
            "unchecked": int(bool(assessment.unchecked)),
        }
        self.total.update(counts)
        self.by_model[turn.model].update(counts)
        if day := example.day:
            self._by_day[day].update(counts)
        self.by_slug.update(sorted(example.slugs))
        for slug in example.slugs or {""}:
            heapq.heappush(self._kept[slug], (assessment.suspicion, -example.number, example))
            if len(self._kept[slug]) > MOST_KEPT:
                heapq.heappop(self._kept[slug])

    def examples(self) -> Sequence[ReportedTurn]:
        """Those with a finding in the order of the log, then the rest from the most suspicious."""
        flagged = {e.number: e for slug in self.by_slug for *_, e in self._kept[slug]}
        others = [example for *_, example in sorted(self._kept[""], reverse=True)]
        return [*(flagged[number] for number in sorted(flagged)), *others]

    def examples_of(self, slug: str) -> Sequence[ReportedTurn]:
        return [example for example in self.examples() if slug in example.slugs]

    def trend(self) -> list[tuple[Bar, list[ReportedTurn]]]:
        """A bar for each day or run of days, with its faulty turns. None if there is one day."""
        if len(self._by_day) < 2:
            return []
        first, examples = min(self._by_day), self.examples()
        days = (max(self._by_day) - first).days + 1
        step = math.ceil(days / _MOST_BARS)
        bars = []
        for offset in range(0, days, step):
            start = first + timedelta(offset)
            own = {day for day in self._by_day if 0 <= (day - start).days < step}
            counts = sum((self._by_day[day] for day in own), Counter[str]())
            parts, address = {"found": counts["faulty"]}, f"#days-{offset}"
            bar = Bar.of(f"{start.day} {start:%b}", counts["turns"], parts, address)
            bars.append((bar, [each for each in examples if each.faulty and each.day in own]))
        return bars

    def html(self, source: str) -> str:
        static = files("trueloom.console") / "static"
        style = "".join((static / f"{sheet}.css").read_text("utf-8") for sheet in _SHEETS)
        digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
        values = {"style": Markup(style), "style_digest": digest, "most_kept": MOST_KEPT}
        return render("report.html", report=self, source=source, **values)
