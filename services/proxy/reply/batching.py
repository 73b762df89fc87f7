"""Saves up text that the gate would only hold, since a message costs far more than its deltas."""

from collections.abc import Iterable

from trueloom.gate.stream.guard import LONGEST_END, find_special_or_end
from trueloom.proxy.reply.draft import GateInput

# Even events with nothing to judge, such as reasoning, tell the gate that the stream is alive.
_MOST_EVENTS = 32


class SentenceBatch:
    def __init__(self, *, waits: bool) -> None:
        """Unless it `waits`, text goes on at once."""
        self._waits = waits
        self._saved = ""
        self._recent = ""
        self._events = 0

    def add(self, pieces: Iterable[GateInput]) -> list[GateInput]:
        """Given one event's pieces, those that are due."""
        due: list[GateInput] = []
        for piece in pieces:
            if not isinstance(piece, str):
                due += (self._take(), piece)
                continue
            self._saved += piece
            self._recent = self._recent[-LONGEST_END:] + piece
            if not self._waits or find_special_or_end(self._recent):
                due.append(self._take())
        self._events += 1
        return due if due or self._events < _MOST_EVENTS else [self._take()]

    def end(self, pieces: Iterable[GateInput]) -> list[GateInput]:
        return [self._take(), *pieces]

    def _take(self) -> str:
        saved, self._saved, self._events = self._saved, "", 0
        return saved
