"""The order of the queue: twenty suspect turns, five random ones, and so on, newest first.

A place in the queue names the last turn taken from each of the two lists. A row number would not
do, since each review takes a turn out and new ones keep arriving.
"""

import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from trueloom.retry.v1.ledger_pb2 import Turn

ROUND = 25
_LEADING_IN_ROUND = 20
PLACE_PATTERN = r"^\d{1,2}(-\d{1,17}-\d{1,10}){2}$"


class Bookmark(NamedTuple):
    """A turn's time in microseconds, and a checksum that tells it from others of that time."""

    time: int = 0
    checksum: int = 0

    @classmethod
    def of(cls, turn: Turn) -> "Bookmark":
        key = f"{turn.conversation_id}\0{turn.turn_id}\0{turn.attempt}"
        return cls(turn.create_time.ToMicroseconds(), zlib.crc32(key.encode()))


@dataclass(frozen=True, slots=True)
class QueuePlace:
    step: int = 0
    leading: Bookmark = Bookmark()  # noqa: RUF009
    mixed_in: Bookmark = Bookmark()  # noqa: RUF009

    @classmethod
    def read(cls, text: str) -> "QueuePlace":
        if not text:
            return cls()
        step, *marks = map(int, text.split("-"))
        return cls(step, Bookmark(*marks[:2]), Bookmark(*marks[2:]))

    def __str__(self) -> str:
        return "-".join(map(str, (self.step, *self.leading, *self.mixed_in)))


@dataclass(frozen=True, slots=True)
class QueueEntry:
    turn: Turn
    place: QueuePlace
    """Where the queue goes on after this turn."""
    random: bool


def entries(
    place: QueuePlace, leading: Iterable[Turn], mixed_in: Iterable[Turn]
) -> Iterator[QueueEntry]:
    """Merges the turns that follow `place`. When either list runs out, the other fills in."""
    first, second = deque(leading), deque(mixed_in)
    while first or second:
        random = bool(second) and (place.step >= _LEADING_IN_ROUND or not first)
        turn = (second if random else first).popleft()
        mark = Bookmark.of(turn)
        place = replace(place, mixed_in=mark) if random else replace(place, leading=mark)
        place = replace(place, step=(place.step + 1) % ROUND)
        yield QueueEntry(turn, place, random)
