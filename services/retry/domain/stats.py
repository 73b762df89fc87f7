"""Adds counts up into stats. Each row's keys are the fields of its message in `stats.proto`."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

Rows = list[dict[str, Any]]

_MOST_ROWS = 1000
_MOST_IN_TREND = 20
_OF_PAIRS = ("retries", "rescued", "corrections")


class Bucket(StrEnum):
    HOUR = "hour"
    DAY = "day"


class Count(NamedTuple):
    """A sum of what the SQL function `retry.counts_of` gives."""

    model: str
    slug: str
    measure: str
    detail: str
    n: int


@dataclass(frozen=True, slots=True)
class Stats:
    models: Rows
    slugs: Rows
    pairs: Rows
    decisions: Rows
    trend: Rows


def add_up(totals: Iterable[Count], by_period: Iterable[tuple[datetime, Count]]) -> Stats:
    models, slugs, pairs, decisions = (_tallies() for _ in range(4))
    for model, slug, measure, detail, n in totals:
        if slug:
            slugs[(slug,)][measure] += n
        elif measure in _OF_PAIRS:
            pairs[model, detail][measure] += n
        else:
            models[(model,)][measure] += n
            if measure == "replies":
                decisions[(detail,)][measure] += n
            elif measure == "faulty":
                models[(model,)][detail] += n
    by_model, by_slug = _rows(models, "replies", "model"), _rows(slugs, "findings", "slug")
    return Stats(
        models=by_model,
        slugs=by_slug,
        pairs=_rows(pairs, "retries", "first_model", "retry_model"),
        decisions=_rows(decisions, "replies", "reason"),
        trend=_trend(by_period, _leading(by_model, "model"), _leading(by_slug, "slug")),
    )


def _trend(counts: Iterable[tuple[datetime, Count]], models: set[str], slugs: set[str]) -> Rows:
    sums: dict[datetime, Counter[str]] = defaultdict(Counter)
    parts: dict[datetime, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for start, (model, slug, measure, detail, n) in counts:
        if slug in slugs:
            parts[start]["replies_by_slug"][slug] += n
        elif not slug:
            sums[start][measure] += n
            if measure == "faulty":
                sums[start][detail] += n
            if model in models:
                parts[start][f"{measure}_by_model"][model] += n
    return [{"start_time": at, **sums[at], **parts[at]} for at in sorted(sums)[-_MOST_ROWS:]]


def _tallies() -> dict[tuple[str, ...], Counter[str]]:
    return defaultdict(Counter)


def _rows(tallies: dict[tuple[str, ...], Counter[str]], size: str, *names: str) -> Rows:
    keys = sorted(tallies, key=lambda key: (-tallies[key][size], key))[:_MOST_ROWS]
    return [{**dict(zip(names, key, strict=True)), **tallies[key]} for key in keys]


def _leading(rows: Rows, name: str) -> set[str]:
    return {row[name] for row in rows[:_MOST_IN_TREND]}
