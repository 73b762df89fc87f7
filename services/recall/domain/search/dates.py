"""The days that a question asks about, and the days that a note speaks of. English only.

A day is a proleptic ordinal (`date.toordinal`). The spans are generous on purpose: they weigh in
a ranking and filter nothing.
"""

import calendar
import re
import string
from dataclasses import dataclass
from datetime import date

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SEASON_STARTS = {"spring": 3, "summer": 6, "fall": 9, "autumn": 9, "winter": 12}
_UNIT_DAYS = {"night": 1, "day": 1, "weekend": 7, "week": 7, "month": 30, "year": 365}
_COUNTS = {"a": 1, "one": 1, "two": 2, "couple": 2, "three": 3, "few": 3, "four": 4, "five": 5}

_MONTH = "|".join([*MONTHS, "sept", *(month[:3] for month in MONTHS)])
_UNIT = "|".join(_UNIT_DAYS)
_WEEKDAY = "|".join([*WEEKDAYS, "mon", "tues?", "wed", "thurs?", "fri"])
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
# From the most exact spelling to the least. "May" and "March" are also verbs, so a month that
# stands alone needs a preposition.
_CALENDAR = tuple(
    re.compile(rf"\b{pattern}\b", re.I)
    for pattern in (
        rf"{_YEAR}-(?P<month>[01]\d)-(?P<day>[0-3]\d)",
        rf"{_DAY} (?:of )?(?P<month>{_MONTH})(?:,? ?{_YEAR})?",
        rf"(?P<month>{_MONTH})\.? {_DAY}(?:,? ?{_YEAR})?",
        rf"(?P<month>{_MONTH}|{'|'.join(_SEASON_STARTS)}),? (?:of )?{_YEAR}",
        rf"(?:in|of|during|since|last|this|early|late|mid)[ -](?P<month>{_MONTH})",
        _YEAR,
    )
)
_RELATIVE = re.compile(
    rf"\b(?:(?P<near>yesterday|today|tonight|tomorrow|recently|the other day)"
    rf"|(?P<side>last|past|this|next) (?P<unit>{_UNIT}|{_WEEKDAY}|{'|'.join(_SEASON_STARTS)})"
    rf"|(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})(?: of)? (?P<units>{_UNIT})s? (?:ago|back))\b",
    re.I,
)
_NEAR = {"yesterday": (-1, -1), "today": (0, 0), "tonight": (0, 0), "tomorrow": (1, 1)}
_OTHER_TIMES = re.compile(
    rf"\b(?:(?:for|after) [\w ]{{0,20}}(?:{_UNIT})s|since|{'|'.join(WEEKDAYS)}|(?:19|20)\d\d"
    rf"|(?:in|on|of|last|\d\d?\w*) (?:{_MONTH})|(?:{_MONTH}) \d\d?\w*|\d\d?(?::\d\d| ?[ap]m))\b",
    re.I,
)
_SPACED = str.maketrans(dict.fromkeys(string.punctuation, " "))
_CUES = frozenset(
    (*_NEAR, *WEEKDAYS, *_MONTH.split("|"), *(f"{unit}s" for unit in _UNIT_DAYS), *_UNIT_DAYS)
) | {"recently", "last", "past", "next", "since", *_SEASON_STARTS}
_ASKS_TIME = re.compile(
    # A "when" that a comma closes only sets the scene: "When she was young, who helped her?"
    r"(?:^|, |\b(?:me|know|remember|since) )\W*when\b(?![^,]*, (?:wh|how))"
    r"|\b(?:how (?:long|soon|much time)|(?:what|which) (?:dates?|day|week|month|year|time|point))\b"
    rf"|\bhow many (?:{_UNIT})s\b|\b(?:the|what) (?:\w+ )?(?:date|deadline)\b",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Span:
    first: int
    last: int


def asks_for_time(question: str) -> bool:
    return _ASKS_TIME.search(question) is not None


def tells_time(text: str) -> bool:
    """Whether the text says when something happened, or for how long."""
    return _may_tell_time(text) and bool(_RELATIVE.search(text) or _OTHER_TIMES.search(text))


def spoken_of(text: str, said: date) -> Span | None:
    """The days that the first relative date in `text` means, if it was said on `said`."""
    match = _RELATIVE.search(text) if _may_tell_time(text) else None
    if match is None:
        return None
    first, last = _offsets({name: word.lower() for name, word in match.groupdict("").items()})
    return Span(said.toordinal() + first, said.toordinal() + last)


def asked_about(question: str, years: range, today: date) -> list[Span]:
    """The days that `question` names. A date without a year is taken in each of `years`."""
    for pattern in _CALENDAR:
        if matches := list(pattern.finditer(question)):
            spans = (
                _calendar_span(year, match.groupdict())
                for match in matches
                for year in ([int(match["year"])] if match.groupdict().get("year") else years)
            )
            return [span for span in spans if span]
    relative = spoken_of(question, today)
    return [relative] if relative else []


def _may_tell_time(text: str) -> bool:
    """Spares most notes the patterns, which would be half the cost of indexing them."""
    words = text.lower().translate(_SPACED).split()
    return not _CUES.isdisjoint(words) or any(map(text.__contains__, string.digits))


def _offsets(words: dict[str, str]) -> tuple[int, int]:
    if words["near"]:
        return _NEAR.get(words["near"], (-14, 0))
    if words["count"]:
        unit = _UNIT_DAYS[words["units"]]
        back = unit * (_COUNTS.get(words["count"]) or int(words["count"]))
        return -back - unit // 2, -back + unit // 2
    if words["unit"] in _SEASON_STARTS:
        far = {"this": 90}.get(words["side"], 365)
    else:
        far = _UNIT_DAYS.get(words["unit"], 5) * 3 // 2
    return {"this": (-far // 2, far // 2), "next": (1, far)}.get(words["side"], (-far, -1))


def _calendar_span(year: int, parts: dict[str, str | None]) -> Span | None:
    name, day = (parts.get("month") or "").lower(), parts.get("day")
    try:
        if not name:
            return Span(date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal())
        if name in _SEASON_STARTS:
            start = date(year, _SEASON_STARTS[name], 1).toordinal()
            return Span(start, start + 91)
        month = int(name) if name.isdigit() else [m[:3] for m in MONTHS].index(name[:3]) + 1
        first, last = (int(day),) * 2 if day else (1, calendar.monthrange(year, month)[1])
        return Span(date(year, month, first).toordinal(), date(year, month, last).toordinal())
    except ValueError:  # Such as 31 June.
        return None
