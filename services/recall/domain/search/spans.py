"""Turns one English phrase for a date into the days that it means.

A day is a proleptic ordinal (`date.toordinal`). The spans are generous on purpose: they weigh in
a ranking and filter nothing.
"""

import re
from datetime import date, timedelta
from typing import NamedTuple

from dateutil import parser
from dateutil.relativedelta import relativedelta, weekday

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
SEASON_STARTS = {"spring": 3, "summer": 6, "fall": 9, "autumn": 9, "winter": 12}
UNITS = {
    "day": relativedelta(days=1),
    "weekend": relativedelta(weeks=1),
    "week": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
COUNTS = {word: n for n, word in enumerate(_NUMBERS.split(), 1)} | {
    "a": 1,
    "couple": 2,
    "few": 3,
    "several": 4,
}
NAMED_DAYS = {
    "day before yesterday": (-2, -2),
    "day after tomorrow": (2, 2),
    **dict.fromkeys(("yesterday", "last night"), (-1, -1)),
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening"), (0, 0)),
    "tomorrow": (1, 1),
    **dict.fromkeys(("recently", "lately", "the other day"), (-14, 0)),
}
_STEPS = {"last": -1, "previous": -1, "this": 0, "next": 1, "coming": 1}
_DAY = timedelta(days=1)


class Span(NamedTuple):
    first: int
    last: int

    @staticmethod
    def of(*days: date) -> "Span":
        return Span(min(days).toordinal(), max(days).toordinal())


def relative(phrase: re.Match[str], today: date) -> Span:
    """`phrase` has the groups of `dates.RELATIVE`."""
    words = {name: word.lower() for name, word in phrase.groupdict("").items()}
    if words["named"]:
        return Span.of(*(today + timedelta(days) for days in NAMED_DAYS[words["named"]]))
    if words["period"] in UNITS:
        return _period(words["period"], _STEPS[words["side"]], today)
    if words["period"] in SEASON_STARTS:
        return _season(words["period"], _STEPS[words["side"]], today)
    if words["period"] or words["weekday"]:
        return _weekday(words["period"] or words["weekday"], words["side"], today)
    count = words["within"] or words["ago"] or words["ahead"] or "a"
    unit = UNITS[words["within_unit"] or words["ago_unit"] or words["ahead_unit"]]
    length = unit * (COUNTS.get(count) or int(count))
    if words["within_unit"]:
        return Span.of(today, today + length if words["way"] == "next" else today - length)
    middle = today - length if words["ago"] else today + length
    slack = (today + unit - today) // 2 + (_DAY if count in ("few", "several") else timedelta())
    return Span.of(middle - timedelta(slack.days), middle + timedelta(slack.days))


def on_calendar(parts: dict[str, str | None], year: int) -> Span | None:
    """The days of a year, a season, a month or a day. None for one such as 31 June."""
    month, day = (parts.get("month") or "").lower(), parts.get("day")
    try:
        if not month:
            return _lasting(date(year, 1, 1), UNITS["year"])
        if month in SEASON_STARTS:
            return _lasting(date(year, SEASON_STARTS[month], 1), UNITS["quarter"])
        first = parser.parse(f"{year}-{month}-{day or 1}").date()
    except ValueError:
        return None
    return Span.of(first) if day else _lasting(first, UNITS["month"])


def _lasting(first: date, length: relativedelta) -> Span:
    return Span.of(first, first + length - _DAY)


def _period(name: str, step: int, today: date) -> Span:
    """The calendar's last, this or next one. A week starts on Monday."""
    monday = today - timedelta(today.weekday())
    if name == "weekend":
        return _lasting(monday + timedelta(5 + 7 * step), relativedelta(days=2))
    start = {
        "day": today,
        "month": today.replace(day=1),
        "quarter": today.replace(month=(today.month - 1) // 3 * 3 + 1, day=1),
        "year": today.replace(month=1, day=1),
    }.get(name, monday)
    return _lasting(start + UNITS[name] * step, UNITS[name])


def _season(name: str, step: int, today: date) -> Span:
    starts = (date(today.year + n, SEASON_STARTS[name], 1) for n in range(-2, 2))
    spans = [_lasting(start, UNITS["quarter"]) for start in starts]
    now = today.toordinal()
    if step < 0:
        return max(span for span in spans if span.last < now)
    if step > 0:
        return min(span for span in spans if span.first > now)
    return min(spans, key=lambda span: abs(span.first + span.last - 2 * now))


def _weekday(name: str, side: str, today: date) -> Span:
    """ "On Friday" and "this Friday" may be the last one or the next."""
    number = [day[:3] for day in WEEKDAYS].index(name[:3])
    last = today + relativedelta(days=-1, weekday=weekday(number, -1))
    coming = today + relativedelta(days=1, weekday=weekday(number, 1))
    step = _STEPS.get(side, 0)
    return Span.of(last if step < 0 else coming) if step else Span.of(last, coming)
