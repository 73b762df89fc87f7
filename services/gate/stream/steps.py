"""Where a reply's steps begin, and the reply as the checks read it.

The user sees steps joined as they were written: "Let me look." then "Found it." with nothing
between. The checks get a blank line there, so that two sentences do not read as one.
"""

from bisect import bisect_left, bisect_right
from itertools import pairwise

_GAP = "\n\n"


class Steps:
    def __init__(self) -> None:
        self._starts = [0]
        self._last_call = -1

    def end(self, at: int, *, by_call: bool) -> None:
        if at > self._starts[-1]:
            self._starts.append(at)
        if by_call:
            self._last_call = at

    def spaced(self, reply: str) -> "SpacedReply":
        seams = [start for start in self._starts if 0 < start < len(reply)]
        # A step end with nothing after it begins no step, but a call does.
        return SpacedReply(reply, seams, ends_on_call=self._last_call == len(reply))


class SpacedReply:
    """A reply with a gap at each seam, and the way between its offsets and the reply's."""

    def __init__(self, reply: str, seams: list[int], *, ends_on_call: bool) -> None:
        self._seams = seams
        self._gaps = [seam + index * len(_GAP) for index, seam in enumerate(seams)]
        self._length = len(reply)
        self.text = _GAP.join(reply[a:b] for a, b in pairwise([0, *seams, len(reply)]))
        self.last_step = len(self.text) if ends_on_call else self.from_reply(max(seams, default=0))

    def from_reply(self, offset: int) -> int:
        return offset + len(_GAP) * bisect_right(self._seams, offset)

    def to_reply(self, offset: int) -> int:
        passed = bisect_left(self._gaps, offset)
        if passed:
            offset = max(offset - len(_GAP) * passed, self._seams[passed - 1])
        return min(max(offset, 0), self._length)
