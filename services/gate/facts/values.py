"""The values in a reply, and where each came from."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice

from trueloom.gate.facts.arithmetic import follows
from trueloom.gate.facts.sources import Source, readings
from trueloom.gate.vocabulary import table
from trueloom.gate.vocabulary.words import folded


class ValueKind(StrEnum):
    URL = "url"
    EMAIL = "email"
    PATH = "path"
    DATE = "date"
    ID = "id"
    AMOUNT = "amount"
    NUMBER = "number"


@dataclass(slots=True)
class Value:
    kind: ValueKind
    text: str
    start: int
    end: int
    _trace: "Callable[[Value], str | None] | None" = field(default=None, repr=False, compare=False)

    @property
    def source(self) -> str | None:
        """Where it came from, such as "the result of get_order" or "arithmetic", if anywhere."""
        return self._trace(self) if self._trace else None

    def __str__(self) -> str:
        return self.text


ARITHMETIC = "arithmetic"
_NUMBER = r"\d(?:[\d.,]{0,24}\d)?"
_CURRENCY = r"(?:[$€£¥₩₹]|\b(?:USD|EUR|GBP|MXN|PEN|BRL|CNY|JPY|S/\.?))"
_CURRENCY_AFTER = (
    r"(?:[€元円원]|(?:USD|EUR|GBP|MXN|PEN|BRL|RMB|CNY|JPY|[Ee]uros?|d[oó]l+ar\w*|pesos|soles)\b)"
)
_ENDINGS = "|".join(table("things")["files"]["endings"].split())
_NAMES = "|".join(map(re.escape, table("things")["files"]["names"].split()))
_VALUE = re.compile(
    rf"""(?<![\w.\\-])(?:
      (?P<url>https?://[^\s<>"'`)\]*|]{{1,500}}(?<![.,;:!?]))
    | (?P<email>[\w.+-]{{1,64}}@[\w-]{{1,63}}(?:\.[\w-]{{1,63}}){{1,4}})
    | (?P<path>(?![A-Z][a-z]+\.js\b)
        (?:[\w~./-]{{1,200}}\.(?:{_ENDINGS})|[\w~./-]{{0,200}}(?:{_NAMES}))(?![\w(]|\.\w))
    | (?P<date>\d{{4}}-\d\d-\d\d(?:T[\d:.]+Z?)?|\d\d?/\d\d?/\d{{2,4}}|\d\d?:\d\d(?::\d\d)?)
    | {_CURRENCY}[ ]?(?P<amount>{_NUMBER})
    | (?P<price>{_NUMBER})(?=[ ]?{_CURRENCY_AFTER})
    | (?P<id>\+\d{{1,3}}(?:[ ]\(?\d{{1,4}}\)?){{1,4}}[ -]\d{{3,4}}\b
        |\#\d{{2,12}}(?!\w)|\d{{5,40}}(?![\w-]|[.,]\d)
        |(?!\d+-?[a-z]+\b|\d{{1,4}}-\d{{1,4}}(?![\w-]))(?=(?:[A-Za-z_-]{{0,30}}\d){{2}})
         (?=[\d-]{{0,40}}[A-Za-z_]|\d+-\d)[A-Za-z0-9][\w-]{{3,63}}(?<!-)(?!\.\d))
    | (?P<number>{_NUMBER})
    )""",
    re.VERBOSE | re.ASCII,
)
names_a_file = re.compile(rf"\.(?:{_ENDINGS})\b|{_NAMES}").search
may_hold_values = re.compile(r"[\d@]|\.[a-z]|file|LICENSE").search
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
# Cents, percent, thousands, millions, billions, minutes, hours and binary sizes.
_SCALES = (1, 100, 0.01, 1e3, 1e-3, 1e6, 1e9, 1e12, 60, 3600, 1024, 1024**2, 1024**3)
_MOST_VALUES = 400
_MOST_OPERANDS = 40
_LONGEST_QUANTITY = 9


def values_in(text: str, skipping: Sequence[tuple[int, int]] = ()) -> Iterator[Value]:
    if not may_hold_values(text):
        return
    text = text.replace("\u2011", "-").replace("\u202f", " ").replace("\u00a0", " ")
    edges = [0, *(edge for span in skipping for edge in span), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        for found in _VALUE.finditer(text, start, end):
            group = found.lastgroup or ""
            kind = ValueKind.AMOUNT if group == "price" else ValueKind(group)
            yield Value(kind, found[group], *found.span(group))


def traced(values: Iterator[Value], sources: Callable[[], Sequence[Source]]) -> tuple[Value, ...]:
    """Each value looks for its source when it is first asked. The sources come likeliest first."""
    found = tuple(islice(values, _MOST_VALUES))
    known: dict[str, str | None] = {}

    def trace(value: Value) -> str | None:
        if value.text not in known:
            name = _source_of(value, sources())
            known[value.text] = name or (ARITHMETIC if _follows(value, found, sources()) else None)
        return known[value.text]

    for value in found:
        value._trace = trace
    return found


def _source_of(value: Value, sources: Sequence[Source]) -> str | None:
    """Most values are copied as they stand, and a search for that is much the cheaper."""
    if len(value.text) > 3:
        copied = value.text.lower().lstrip("#")
        if name := next((source.name for source in sources if copied in source.text), None):
            return name
    return next((source.name for source in sources if holds(source, value)), None)


def holds(source: Source, value: Value) -> bool:
    """Whether the value is there, in any format, unit or rounding."""
    text = folded(value.text).lstrip("#")
    if value.kind in (ValueKind.AMOUNT, ValueKind.NUMBER):
        return _holds_number(source, text)
    if text in source.text:
        return True
    if value.kind is ValueKind.PATH:
        return text.rpartition("/")[2] in source.text
    if value.kind is ValueKind.EMAIL:
        return False
    parts = [part for part in _NOT_ALPHANUMERIC.split(text) if part]
    if value.kind is ValueKind.DATE:
        return all(part.lstrip("0") in source.text for part in parts)
    if value.kind is ValueKind.URL:
        # A link may be built from an id and an address that anyone knows.
        ids = [part for part in parts[2:] if not part.isalpha()]
        return all(part in source.text for part in ids or parts[-1:])
    spaced = r"[\W_]{0,2}".join(map(re.escape, parts))
    return bool(re.search(spaced, source.text)) or _holds_figure(source, text)


def is_slip_of(value: Value, source: Source) -> bool:
    """Whether the source has this value but for one digit, or two that changed places."""
    digits = folded(value.text).lstrip("#").replace(",", "")
    if "." in digits and value.kind is not ValueKind.ID:
        digits = digits.rstrip("0").rstrip(".")
    if sum(map(str.isdigit, digits)) < 4 or len(digits) > 40:
        return False
    near = []
    for at in (at for at, character in enumerate(digits) if character.isdigit()):
        before, after = re.escape(digits[:at]), re.escape(digits[at + 1 :])
        swapped = digits[:at] + digits[at : at + 2][::-1] + digits[at + 2 :]
        near += [rf"{before}\d{after}", re.escape(swapped)]
        if len(digits) > 5:
            near += [before + after, rf"{before}\d{digits[at]}{after}"]
    return bool(re.search(rf"(?<![\w.])(?:{'|'.join(near)})(?!\d)", source.text))


def _holds_figure(source: Source, text: str) -> bool:
    """A long run of digits may be an id or a quantity."""
    return text.isdigit() and len(text) > 4 and _holds_number(source, text)


def _holds_number(source: Source, written: str) -> bool:
    for number, decimals in readings(written):
        step = 10.0**-decimals if number else 0
        # A unit is changed only where there are digits enough to tell that from chance.
        for scale in _SCALES if number >= 10 or decimals else _SCALES[:2]:
            if source.has_number((number - step * 0.51) * scale, (number + step * 0.99) * scale):
                return True
        zeros = len(written) - len(written.rstrip("0,.")) if not decimals else 0
        if zeros and source.has_number(number * 0.95, number * 1.05):
            return True
    return False


def _follows(value: Value, values: Sequence[Value], sources: Sequence[Source]) -> bool:
    is_quantity = value.text.isdigit() and len(value.text) < _LONGEST_QUANTITY
    if value.kind not in (ValueKind.AMOUNT, ValueKind.NUMBER) and not is_quantity:
        return False
    at = bisect_left(values, value.start, key=lambda each: each.start)
    around = values[max(0, at - _MOST_OPERANDS) : at + _MOST_OPERANDS // 2]
    shown = [n for v in around if v.text != value.text for n, _ in readings(v.text)[:1]]
    given = [n for source in sources[:8] if len(source.numbers) < 60 for n in source.numbers][:80]
    ways = readings(value.text)
    return any(follows(number, 10.0**-decimals * 0.6, shown, given) for number, decimals in ways)
