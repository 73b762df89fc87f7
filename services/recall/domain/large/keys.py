"""What PostgreSQL indexes of a passage: its terms, and marked keys for its author and its days.

These are stored, so a change to them, or to `lexical.terms`, needs a migration that indexes anew.
"""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

import numpy as np

from trueloom.recall.domain.search import speakers, traits, wordbag
from trueloom.recall.domain.search.index import IndexEntry
from trueloom.recall.domain.search.spans import Span
from trueloom.search.embedder import Vectors, unit_length

# No term holds punctuation, so none can be taken for one of these.
EVERY_PASSAGE, EVERY_NOTE, TELLS_TIME = "=passage", "=note", "=time"
_DIMENSIONS = 384
# A longer span is known by its months.
MOST_DAYS = 14


class IndexedPassage(NamedTuple):
    number: int
    position: int
    author: str
    length: int
    keys: list[str]
    direction: Vectors


def of_note(entry: IndexEntry) -> list[IndexedPassage]:
    said, rows = entry.time.date(), []
    for position, passage in enumerate(entry.passages):
        found = traits.read(passage.text, said)
        keys = {EVERY_PASSAGE, *wordbag.plain(found.counts)}
        keys.update(map(of_author, speakers.handles(entry.author)))
        for span in {Span.of(said), found.spoken_of}:
            keys.update(
                of_months(span), of_days(span) if span.last - span.first < MOST_DAYS else ()
            )
        keys.update([EVERY_NOTE] * (position == 0), [TELLS_TIME] * found.tells_time)
        place = entry.number, position, entry.author.casefold()
        rows.append(IndexedPassage(*place, found.length, sorted(keys), direction(passage.vector)))
    return rows


def of_author(handle: str) -> str:
    return f"@{handle}"


def of_days(span: Span) -> Iterable[str]:
    return [f"%{date.fromordinal(day)}" for day in _days(span)]


def direction(vector: Vectors) -> Vectors:
    """HNSW needs one size for every embedder. A longer vector is folded, and so blurred."""
    padded = np.zeros(-(-len(vector) // _DIMENSIONS) * _DIMENSIONS, np.float32)
    padded[: len(vector)] = vector
    return unit_length(padded.reshape(-1, _DIMENSIONS).sum(axis=0))


def of_months(span: Span) -> set[str]:
    days = _days(span)[:366]
    return {f"%{date.fromordinal(day).isoformat()[:7]}" for day in (*days[::28], *days[-1:])}


def _days(span: Span) -> range:
    return range(max(span.first, 1), min(span.last, date.max.toordinal()) + 1)
