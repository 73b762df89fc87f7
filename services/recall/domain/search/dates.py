"""Finds the days that a question asks about, and those that a note speaks of. English only."""

import contextlib
import re
import string
from datetime import date

from trueloom.recall.domain.search import spans
from trueloom.recall.domain.search.spans import MONTHS, SEASON_STARTS, UNITS, WEEKDAYS, Span

_MONTH = "|".join([*MONTHS, "sept", *(month[:3] for month in MONTHS)])
_SEASON = "|".join(SEASON_STARTS)
_UNIT = "|".join(UNITS)
_WEEKDAY = "|".join([*WEEKDAYS, "mon", "tues?", "wed", "thurs?", "fri"])
_COUNT = rf"\d{{1,3}}|{'|'.join(spans.COUNTS)}"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
# From the most exact spelling to the least. "May" and "March" are also verbs, so a month that
# stands alone needs a preposition.
*_MONTH_OR_DAY, _BARE_YEAR = (
    re.compile(rf"\b{pattern}\b", re.I)
    for pattern in (
        rf"{_YEAR}-(?P<month>[01]\d)-(?P<day>[0-3]\d)",
        rf"{_DAY} (?:of )?(?P<month>{_MONTH})(?:,? ?{_YEAR})?",
        rf"(?P<month>{_MONTH})\.? {_DAY}(?:,? ?{_YEAR})?",
        rf"(?P<month>{_MONTH}|{_SEASON}),? (?:of )?{_YEAR}",
        rf"(?:in|of|during|since|last|this|early|late|mid)[ -](?P<month>{_MONTH})",
        _YEAR,
    )
)
RELATIVE = re.compile(
    rf"\b(?<!most )(?:(?P<named>{'|'.join(spans.NAMED_DAYS)})"
    rf"|(?:(?:in|over|during|within) the |(?=past (?!weekend))|(?=\w+ (?:{_COUNT}) ))"
    rf"(?P<way>last|past|next) (?:(?P<within>{_COUNT})(?: of)? )?(?P<within_unit>{_UNIT})s?"
    rf"|(?P<side>last|previous|this|next|coming) (?P<period>{_UNIT}|{_WEEKDAY}|{_SEASON})"
    rf"|on (?P<weekday>{'|'.join(WEEKDAYS)})"
    rf"|(?P<ago>{_COUNT})(?: of)? (?P<ago_unit>{_UNIT})s? (?:ago|back)"
    rf"|in (?:a )?(?P<ahead>{_COUNT})(?: of)? (?P<ahead_unit>{_UNIT})s?)\b(?! of\b| before\b)",
    re.I | re.A,
)
_OTHER_TIMES = re.compile(
    rf"\b(?:(?:for|after) [\w ]{{0,20}}(?:{_UNIT})s|since|{'|'.join(WEEKDAYS)}|(?:19|20)\d\d"
    rf"|(?:in|on|of|last|\d\d?\w*) (?:{_MONTH})|(?:{_MONTH}) \d\d?\w*|\d\d?(?::\d\d| ?[ap]m))\b",
    re.I,
)
_SPACED = str.maketrans(dict.fromkeys(string.punctuation, " "))
_CUES = frozenset(
    (*" ".join(spans.NAMED_DAYS).split(), *WEEKDAYS, *_MONTH.split("|"), *SEASON_STARTS, *UNITS)
).union([f"{unit}s" for unit in UNITS], ["past", "next", "since"]) - {"the", "this", "other"}
_ASKS_TIME = re.compile(
    # A "when" that a comma closes only sets the scene: "When she was young, who helped her?"
    r"(?:^|, |\b(?:me|know|remember|since) )\W*when\b(?![^,]*, (?:wh|how))"
    r"|\b(?:how (?:long|soon|much time)|(?:what|which) (?:dates?|day|week|month|year|time|point))\b"
    rf"|\bhow many (?:{_UNIT})s\b|\b(?:the|what) (?:\w+ )?(?:date|deadline)\b",
    re.I,
)
# "The week before 9 June" and the like: how far they reach from the date that they name.
_SHIFT = re.compile(rf"\b(?P<unit>{_UNIT}|{_WEEKDAY}|night)s? (?P<way>before|after) $", re.I | re.A)
_SHIFT_DAYS = {"day": 1, "night": 1, "month": 31, "year": 366}


def asks_for_time(question: str) -> bool:
    return _ASKS_TIME.search(question) is not None


def tells_time(text: str) -> bool:
    """Whether the text says when something happened, or for how long."""
    return _may_tell_time(text) and bool(RELATIVE.search(text) or _OTHER_TIMES.search(text))


def relative_date(text: str, said: date) -> tuple[str, Span] | None:
    """The first phrase such as "last week" in `text`, and its days if it was said on `said`."""
    if phrase := RELATIVE.search(text):
        with contextlib.suppress(ValueError, OverflowError):  # Past either end of the calendar.
            return phrase[0], spans.relative(phrase, said)
    return None


def spoken_of(text: str, said: date) -> Span | None:
    """The days that a note names. A date without a year is the one nearest to `said`."""
    named = _on_calendar(text, _MONTH_OR_DAY, range(said.year - 1, said.year + 2))
    if named:
        return min(named, key=lambda span: abs(span.first - said.toordinal()))
    relative = relative_date(text, said)
    return relative[1] if relative else None


def asked_about(question: str, years: range, today: date) -> list[Span]:
    """The days that `question` names. A date without a year is taken in each of `years`."""
    if named := _on_calendar(question, [*_MONTH_OR_DAY, _BARE_YEAR], years):
        return named
    relative = relative_date(question, today)
    return [relative[1]] if relative else []


def without_calendar_dates(text: str) -> str:
    for pattern in _MONTH_OR_DAY if any(map(str.isdigit, text)) else ():
        text = pattern.sub("", text)
    return text


def _on_calendar(text: str, patterns: list[re.Pattern[str]], years: range) -> list[Span]:
    for pattern in patterns:
        if matches := list(pattern.finditer(text))[:8]:
            given = [year for match in matches for year in _year_of(match)][-1:]
            found = [
                _shifted(span, text[max(0, match.start() - 24) : match.start()])
                for match in matches
                for year in _year_of(match) or given or years
                if (span := spans.on_calendar(match.groupdict(), year))
            ]
            if len(found) == 2 == len(matches) and re.search(r"\b(?:between|from) ", text, re.I):
                return [Span(min(found).first, max(found).last)]
            return found
    return []


def _year_of(match: re.Match[str]) -> list[int]:
    return [int(match["year"])] if match.groupdict().get("year") else []


def _shifted(span: Span, before: str) -> Span:
    if not (shift := _SHIFT.search(before)):
        return span
    days = _SHIFT_DAYS.get(shift["unit"].lower(), 7)
    if shift["way"].lower() == "before":
        return Span(span.first - days, span.first)
    return Span(span.last, span.last + days)


def _may_tell_time(text: str) -> bool:
    """Spares most notes the patterns, which would be half the cost of indexing them."""
    lower = text.lower()
    has_cue = not _CUES.isdisjoint(lower.translate(_SPACED).split())
    return has_cue or any(map(text.__contains__, string.digits))
