"""What a passage's text says of itself, worked out once when it is indexed."""

import re
from collections import Counter
from datetime import date
from typing import NamedTuple

from trueloom.recall.domain.search import dates, wordbag
from trueloom.recall.domain.search.spans import Span

# After a small letter, so that it neither opens a sentence nor follows the comma of a greeting.
_NAME = re.compile(r"[a-z] ['\"“‘]?([A-Z]\w+)")


class Traits(NamedTuple):
    counts: Counter[str]
    length: int
    spoken_of: Span
    """The days that it names, or else the day on which it was said."""
    tells_time: bool
    asks: bool
    hands_over: bool
    names: int


def read(text: str, said: date) -> Traits:
    counts, length = wordbag.count(text)
    tells_time = dates.tells_time(text)
    return Traits(
        counts,
        length,
        spoken_of=(tells_time and dates.spoken_of(text, said)) or Span.of(said),
        tells_time=tells_time,
        asks="?" in text or "？" in text,
        hands_over=text.endswith(("?", "？")),
        names=sum(not wordbag.is_addressed(name, counts) for name in _NAME.findall(text)),
    )
