"""An index's rows as columns, with each row's neighbours. Worked out once for each change."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROW = np.dtype(
    [
        ("number", np.int64),
        ("position", np.int32),
        ("alive", np.bool_),
        ("author", np.int32),
        ("thread", np.int32),
        ("time", np.float64),
        ("day", np.int32),
        ("first_day", np.int32),
        ("last_day", np.int32),
        ("length", np.float32),
        ("asks", np.bool_),
        ("tells_time", np.bool_),
    ]
)


@dataclass(frozen=True, slots=True)
class Layout:
    number: NDArray[np.int64]
    position: NDArray[np.int32]
    alive: NDArray[np.bool_]
    author: NDArray[np.int32]
    thread: NDArray[np.int32]
    time: NDArray[np.float64]
    day: NDArray[np.int32]
    """The day on which it was said."""
    first_day: NDArray[np.int32]
    last_day: NDArray[np.int32]
    """With `first_day`, the days that it speaks of."""
    length: NDArray[np.float32]
    asks: NDArray[np.bool_]
    tells_time: NDArray[np.bool_]
    before: NDArray[np.intp]
    after: NDArray[np.intp]
    """With `before`, the next live row in the thread. Both have a spare last slot, meaning none."""
    replies: NDArray[np.intp]
    """The rows that follow a question."""
    alone: NDArray[np.bool_]
    """The row's note is the only one in its thread."""

    @staticmethod
    def of(rows: NDArray[Any], *, threaded: bool) -> "Layout":
        columns = {name: np.ascontiguousarray(rows[name]) for name in ROW.names or ()}
        if not threaded:
            columns["thread"] = np.arange(len(rows), dtype=np.int32) - columns["position"]
        live, thread = np.flatnonzero(columns["alive"]), columns["thread"]
        # A revised note's rows are at the end, so the order of a thread comes from the numbers.
        order = live[np.lexsort((columns["number"][live], thread[live]))]
        linked = thread[order[:-1]] == thread[order[1:]]
        earlier, later = order[:-1][linked], order[1:][linked]
        before, after = np.full((2, len(rows) + 1), len(rows), np.intp)
        before[later], after[earlier] = earlier, later
        replies = later[columns["asks"][earlier]]
        notes = np.bincount(
            thread[live[columns["position"][live] == 0]], minlength=thread.max() + 1
        )
        return Layout(
            **columns, before=before, after=after, replies=replies, alone=notes[thread] == 1
        )
