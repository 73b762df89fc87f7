"""The overview's figures, and its bars with the turns that each one leads to."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from trueloom.console.views.filters import QueueFilters
from trueloom.console.views.trend import Axis, Bar, direction
from trueloom.retry.v1.stats_pb2 import GetStatsResponse, Period

FATES = ("shown", "withheld", "mended")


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
        bars = []
        for at, period in self._periods.items():
            address = self.turns(since=at, until=at + self.axis.step, **chosen)
            bars.append(Bar.of(self.axis.label(at), *counts(period), address))
        return bars
