"""The hours or days of a chart, and whether faults are getting rarer along them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from trueloom.console.rendering import counted, percent
from trueloom.retry.v1.stats_pb2 import BUCKET_DAY, BUCKET_HOUR, Bucket, Period

_FEWEST_TO_COMPARE = 30
_SURE = 1.96  # Standard errors, for 95% confidence.


@dataclass(frozen=True, slots=True)
class Axis:
    """Whole hours or days, which the ledger has counted already, so that no turn is read."""

    days: int
    start: datetime
    step: timedelta

    @classmethod
    def ending(cls, now: datetime, days: int) -> "Axis":
        hour = now.replace(minute=0, second=0, microsecond=0)
        last, step = (
            (hour, timedelta(hours=1)) if days == 1 else (hour.replace(hour=0), timedelta(1))
        )
        return cls(days, last + step - timedelta(days), step)

    @property
    def bucket(self) -> Bucket.ValueType:
        return BUCKET_HOUR if self.days == 1 else BUCKET_DAY

    def label(self, start: datetime) -> str:
        return f"{start:%H:%M}" if self.days == 1 else f"{start.day} {start:%b}"

    def filled(self, trend: Sequence[Period]) -> dict[datetime, Period]:
        """Every period, with an empty one where there were no replies."""
        known = {period.start_time.ToDatetime(UTC): period for period in trend}
        starts = (self.start + self.step * n for n in range(timedelta(self.days) // self.step))
        return {start: known.get(start, Period()) for start in starts}


@dataclass(frozen=True, slots=True)
class Bar:
    label: str
    title: str
    address: str
    replies: int
    shares: Mapping[str, float]
    """Of the period's replies, by the name of the style that draws each part."""

    @classmethod
    def of(cls, label: str, replies: int, parts: Mapping[str, int], address: str) -> "Bar":
        found = sum(parts.values())
        share = f"{found:,} of {counted(replies, 'reply', 'replies')} ({percent(found, replies)})"
        shares = {name: count / replies for name, count in parts.items() if count and replies}
        title = f"{label}: {share if replies else 'no replies'}"
        return cls(label, title, address if found else "", replies, shares)

    @property
    def height(self) -> float:
        return sum(self.shares.values())


def direction(trend: Sequence[Period], axis: Axis) -> tuple[str, str]:
    """A headline and its grounds, from the later half of the periods against the earlier."""
    earlier, later = trend[: len(trend) // 2], trend[len(trend) // 2 :]
    before, after = (sum(period.replies for period in half) for half in (earlier, later))
    were, are = (sum(period.faulty for period in half) for half in (earlier, later))
    if min(before, after) < _FEWEST_TO_COMPARE:
        so_far = percent(were + are, before + after)
        return "Too early to see a trend", f"So far, {so_far} of replies had a fault."
    since = axis.label(later[0].start_time.ToDatetime(UTC))
    grounds = (
        f"Since {since}, {percent(are, after)} of replies had a fault, "
        f"against {percent(were, before)} before."
    )
    overall, change = (were + are) / (before + after), are / after - were / before
    if abs(change) <= _SURE * math.sqrt(overall * (1 - overall) * (1 / before + 1 / after)):
        return "No clear change in faults", grounds
    return f"Faults are getting {'rarer' if change < 0 else 'more common'}", grounds
