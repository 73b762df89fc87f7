"""What a passage's text says of itself, worked out once when it is indexed."""

from collections import Counter
from datetime import date
from typing import NamedTuple

from trueloom.recall.domain.search import dates, wordbag
from trueloom.recall.domain.search.spans import Span


class Traits(NamedTuple):
    counts: Counter[str]
    length: int
    spoken_of: Span
    """The days that it names, or else the day on which it was said."""
    tells_time: bool
    asks: bool


def read(text: str, said: date) -> Traits:
    counts, length = wordbag.count(text)
    tells_time = dates.tells_time(text)
    return Traits(
        counts,
        length,
        spoken_of=(tells_time and dates.spoken_of(text, said)) or Span.of(said),
        tells_time=tells_time,
        asks="?" in text or "？" in text,
    )
