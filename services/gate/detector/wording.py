"""A reply's character n-grams and the names of its calls, hashed so that weights hold no text.

Saved detectors depend on every number here. A change needs a new format.
"""

import re
from collections.abc import Iterable
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

BUCKETS = 1 << 14
_EDGE = 800
_SIZES = (2, 3, 4)
_MULTIPLIER = np.uint32(2_654_435_761)
_DIGIT, _SPACE = re.compile(r"\d"), re.compile(r"\s+")


def buckets_of(reply: str, call_names: Iterable[str]) -> NDArray[np.intp]:
    """The distinct buckets that a turn falls in. Of a long reply, its two ends are read."""
    if len(reply) > 2 * _EDGE:
        reply = reply[:_EDGE] + reply[-_EDGE:]
    text = f"\x02{_SPACE.sub(' ', _DIGIT.sub('0', reply.lower())).strip()}\x03"
    points = np.frombuffer(text.encode("utf-32-le", "replace"), dtype="<u4")
    seen = np.zeros(BUCKETS, dtype=bool)
    rolled = points * _MULTIPLIER
    for size in _SIZES:
        rolled = (rolled[:-1] + points[size - 1 :]) * _MULTIPLIER
        seen[rolled >> 18] = True
    seen[[crc32(name.encode(errors="replace")) % BUCKETS for name in call_names]] = True
    return np.flatnonzero(seen)
