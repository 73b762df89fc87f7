"""A text that a value may have come from."""

import re
from bisect import bisect_left

from propcache import cached_property

from trueloom.gate.vocabulary.words import folded

_ESCAPE = re.compile(r'\\+(?:u([0-9a-fA-F]{4})|[nrt]|("))')
_NUMBER = re.compile(r"\d(?:[\d.,]{0,24}\d)?")
_PLAIN = re.compile(r"\d+(?:\.\d+)?")
_GROUPED = {
    (",", "."): re.compile(r"(?:\d{1,3}(?:,\d{2,3})*,\d{3}|\d+)(?:\.\d+)?"),
    (".", ","): re.compile(r"(?:\d{1,3}(?:\.\d{3})+|\d+)(?:,\d+)?"),
}
_CUT = re.compile(r"truncated|omitted")


def readings(written: str) -> list[tuple[float, int]]:
    """Each number that `written` may be, with its count of decimals. `1.234` has two readings."""
    if written.isdigit():
        return [(float(written), 0)]
    plain = (
        written.replace(thousands, "").replace(point, ".")
        for (thousands, point), form in _GROUPED.items()
        if form.fullmatch(written)
    )
    return [(float(each), len(each.partition(".")[2])) for each in dict.fromkeys(plain)]


class Source:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self._raw = text

    @cached_property
    def text(self) -> str:
        """Folded, with its escapes undone."""
        return folded(_ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else m[2] or " ", self._raw))

    @property
    def cut(self) -> bool:
        return bool(_CUT.search(self._raw[-40:]))

    @cached_property
    def numbers(self) -> list[float]:
        """In order of size. In `12,345` they are 12345, 12.345, and the 12 and 345 of a list."""
        found = set[float]()
        for written in set(_NUMBER.findall(self.text)):
            if not written.isdigit():
                found.update(number for number, _ in readings(written))
            found.update(map(float, _PLAIN.findall(written)))
        return sorted(found)

    def has_number(self, low: float, high: float) -> bool:
        at = bisect_left(self.numbers, low)
        return at < len(self.numbers) and self.numbers[at] <= high
