"""Reads the review queue from the ledger."""

from contextlib import aclosing
from itertools import islice

from trueloom.console.pages.visit import Visit
from trueloom.console.views.filters import QueueFilters
from trueloom.console.views.queue import Bookmark, QueueEntry, QueuePlace, entries
from trueloom.retry.v1.ledger_pb2 import ListTurnsRequest, Turn

_MOST_OF_ONE_TIME = 1000


async def read_queue(
    visit: Visit, filters: QueueFilters, place: QueuePlace, count: int
) -> list[QueueEntry]:
    """The next `count` turns after `place`."""
    leading = await _after(visit, filters.leading(), place.leading, count)
    request = filters.mixed_in()
    mixed_in = [] if request is None else await _after(visit, request, place.mixed_in, count)
    return list(islice(entries(place, leading, mixed_in), count))


async def _after(visit: Visit, request: ListTurnsRequest, mark: Bookmark, count: int) -> list[Turn]:
    request.page_size = max(count + 1, 10)
    if mark.time:
        request.end_time.FromMicroseconds(mark.time + 1)
    turns: list[Turn] = []
    passed = not mark.time
    async with aclosing(visit.each_page(visit.retry.ListTurns, request)) as pages:
        async for page in pages:
            for turn in page.turns:
                # Turns of the bookmark's own time may stand on either side of it.
                here = Bookmark.of(turn)
                turns = [] if here == mark else [*turns, turn]
                passed = passed or here == mark or here.time < mark.time
            if len(turns) >= (count if passed else _MOST_OF_ONE_TIME):
                break
    return turns[:count]
