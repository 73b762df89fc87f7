"""Reads dates as people and spreadsheets write them, and refuses to guess at 01/02/2024."""

import re
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from dateutil import parser

_NUMERIC_DATE = re.compile(r"(?<![\d:])(\d\d?) ?([./-]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?![\d:])")
_CJK_DATE = re.compile(r"(\d{4})\s*[年년]\s*(\d\d?)\s*[月월]\s*(\d\d?)\s*[日일]")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


def evident_order(values: Iterable[str]) -> DateOrder | None:
    """The order that a file's own dates prove, as 25/12/2024 does, unless they disagree."""
    proven = {order for value in values if (order := _proven_order(value))}
    return proven.pop() if len(proven) == 1 else None


def read_time(value: str, order: DateOrder | None) -> datetime:
    """A time with no zone is UTC. Raises ValueError with the cause."""
    text = _CJK_DATE.sub(r"\1-\2-\3 ", " ".join(value.split())).lstrip("'")
    if numeric := _NUMERIC_DATE.search(text):
        text = text.replace(numeric[0], _year_first(numeric, order))
    try:
        time = _from_number(text) or _from_words(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError, parser.UnknownTimezoneWarning):
        raise ValueError(
            "is not a whole date in a known time zone; write it like 2024-02-01 or "
            "2024-02-01T09:30:00+01:00"
        ) from None


def _proven_order(value: str) -> DateOrder | None:
    if numeric := _NUMERIC_DATE.search(value):
        first, second = int(numeric[1]), int(numeric[3])
        if (first > 12) != (second > 12):
            return DateOrder.DMY if first > 12 else DateOrder.MDY
    return None


def _year_first(numeric: re.Match[str], order: DateOrder | None) -> str:
    first, second, year = int(numeric[1]), int(numeric[3]), numeric[4]
    order = order or _proven_order(numeric[0])
    if order is None and first != second and max(first, second) <= 12:
        raise ValueError("could be day first or month first; pass --date-order dmy or mdy")
    day, month = (second, first) if order is DateOrder.MDY else (first, second)
    if month > 12:
        raise ValueError(f"has no month {month}" + (f" when read as {order}" if order else ""))
    full_year = year if len(year) == 4 else datetime.strptime(year, "%y").year
    return f"{full_year}-{month:02}-{day:02}"


def _from_number(text: str) -> datetime | None:
    """A spreadsheet's count of days, or Unix time in seconds or milliseconds."""
    if not (number := re.fullmatch(r"(\d+)(?:[.,]\d+)?", text)):
        return None
    count, digits = float(text.replace(",", ".")), len(number[1])
    if digits == 5:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(count * 86400))
    if digits in (9, 10, 13):
        return datetime.fromtimestamp(count / 1000 if digits == 13 else count, UTC)
    return None


def _from_words(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if not re.search(r"\d{4}|[a-z]{3}", text, re.I):
        raise ValueError("digits alone, with no year to tell their order")
    # dateutil reads "UTC+2" the POSIX way, as two hours behind.
    text = re.sub(r"\s*(?:UTC|GMT)(?=[+-]\d)", " ", re.sub(r" \([\w ]+\)$", "", text))
    with warnings.catch_warnings(action="error", category=parser.UnknownTimezoneWarning):
        # It fills what is missing from a default, so two defaults show whether anything was.
        one, other = (parser.parse(text, default=datetime(2000 + 4 * n, n, n)) for n in (1, 3))
    if one != other:
        raise ValueError("part of the date is missing")
    return one
