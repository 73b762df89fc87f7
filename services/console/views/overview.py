"""The overview's figures, and its bars with the turns that each one leads to."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from trueloom.console.rendering import counted, percent
from trueloom.console.views.filters import QueueFilters
from trueloom.console.views.trend import Axis, ceiling, direction
from trueloom.retry.v1.stats_pb2 import GetStatsResponse, Period

FATES = ("shown", "withheld", "mended")


@dataclass(frozen=True, slots=True)
class Bar:
    label: str
    title: str
    address: str
    replies: int
    shares: Mapping[str, float]
    """Of the period's replies, by the name of the style that draws each part."""


def totals(stats: GetStatsResponse) -> Counter[str]:
    """The models' counts added up, with the retries and the reviews of findings."""
    total = _added(stats.models) + _added(stats.pairs)
    of_findings = _added(stats.slugs)
    total["reviewed"], total["correct"] = of_findings["reviewed"], of_findings["correct"]
    return total


def _added(rows: Iterable[Any]) -> Counter[str]:
    total: Counter[str] = Counter()
    for row in rows:
        total.update({field.name: n for field, n in row.ListFields() if isinstance(n, int)})
    return total


class Overview:
    def __init__(self, stats: GetStatsResponse, axis: Axis, model: str) -> None:
        self.stats, self.axis, self.model = stats, axis, model
        self.total = totals(stats)
        self.headline, self.grounds = direction(stats.trend, axis)
        self.top = ceiling(max((p.faulty / p.replies for p in stats.trend if p.replies), default=0))
        self._periods = axis.filled(stats.trend)

    def turns(self, **chosen: Any) -> str:
        """The address of the turns behind a figure."""
        scope = {"model": self.model, "since": self.axis.start, "reviewed": "any"}
        return QueueFilters.model_validate(scope | chosen).link("/review")

    def by_fate(self) -> list[Bar]:
        return self._bars(
            lambda period: (period.replies, {fate: getattr(period, fate) for fate in FATES}),
            show="faulty",
        )

    def of_finding(self, slug: str) -> list[Bar]:
        return self._bars(
            lambda period: (period.replies, {"found": period.replies_by_slug.get(slug, 0)}),
            show="all",
            finding=slug,
        )

    def of_model(self, model: str) -> list[Bar]:
        def counts(period: Period) -> tuple[int, dict[str, int]]:
            faulty = period.faulty_by_model.get(model, 0)
            return period.replies_by_model.get(model, 0), {"found": faulty}

        return self._bars(counts, show="faulty", model=model)

    def _bars(
        self, counts: Callable[[Period], tuple[int, dict[str, int]]], **chosen: str
    ) -> list[Bar]:
        return [self._bar(at, *counts(period), chosen) for at, period in self._periods.items()]

    def _bar(self, at: datetime, replies: int, parts: dict[str, int], chosen: Any) -> Bar:
        label, found = self.axis.label(at), sum(parts.values())
        of_replies = f"{found:,} of {counted(replies, 'reply', 'replies')}"
        return Bar(
            label=label,
            title=f"{label}: {of_replies} ({percent(found, replies)})",
            address=self.turns(since=at, until=at + self.axis.step, **chosen) if found else "",
            replies=replies,
            shares={name: count / replies for name, count in parts.items() if count and replies},
        )
