from datetime import UTC, datetime, timedelta

import pytest

from trueloom.console.views.trend import Axis, direction
from trueloom.retry.v1.stats_pb2 import Period

NOW = datetime(2030, 3, 10, 14, 20, tzinfo=UTC)


@pytest.mark.parametrize(
    ("days", "headline"),
    [
        ([(100, 30)], "Too early to see a trend"),
        ([(10, 9), (500, 5)], "Too early to see a trend"),
        ([(100, 12), (100, 8)], "No clear change in faults"),
        ([(100, 0), (100, 0)], "No clear change in faults"),
        ([(1000, 120), (1000, 80)], "Faults are getting rarer"),
        ([(5000, 100), (1000, 80)], "Faults are getting more common"),
    ],
)
def test_the_headline_claims_only_a_change_that_chance_does_not_explain(days, headline):
    trend = [Period(start_time=NOW, replies=replies, faulty=faulty) for replies, faulty in days]
    assert direction(trend, Axis.ending(NOW, 7))[0] == headline


@pytest.mark.parametrize(("days", "periods"), [(1, 24), (7, 7)])
def test_an_axis_ends_with_the_present_hour_or_day(days, periods):
    axis = Axis.ending(NOW, days)
    starts = list(axis.filled([]))
    assert len(starts) == periods
    assert timedelta(0) <= NOW - starts[-1] < axis.step
