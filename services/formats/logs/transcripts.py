"""Reads a log that tells one thing a line, so that a turn is spread over many."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping

from trueloom.formats.entries import Began, Called, Entry, Ignored, Said, Wrote
from trueloom.formats.logs.found import FoundTurn, tools_called
from trueloom.formats.tools import FormatError
from trueloom.formats.turns import LoggedTurn, TurnBuilder
from trueloom.formats.values import Json


class TranscriptReader:
    def __init__(
        self,
        read_line: Callable[[Json], Iterable[Entry]],
        skipped: Counter[str],
        *,
        keep_empty: bool = False,
    ) -> None:
        self._read_line, self._skipped, self._keep_empty = read_line, skipped, keep_empty
        self._turns = TurnBuilder()
        self._conversation = ""
        self._first_line = 0

    def read(self, value: object, line: int) -> Iterator[list[FoundTurn]]:
        if not isinstance(value, Mapping):
            raise FormatError("a line of a transcript must be a JSON object")
        for entry in self._read_line(value):
            match entry:
                case Ignored(kind):
                    self._skipped[kind] += 1
                case Began(conversation):
                    yield from self.end()
                    self._turns, self._conversation = TurnBuilder(), conversation
                    self._first_line = 0
                case Wrote(text) if not (text.strip() or self._keep_empty):
                    pass  # The line holds reasoning alone, which is not an empty reply.
                case _:
                    yield from self._add(entry, line)

    def end(self) -> Iterator[list[FoundTurn]]:
        if turn := self._turns.current():
            yield [self._found(turn)]

    def _add(self, entry: Entry, line: int) -> Iterator[list[FoundTurn]]:
        if ended := self._turns.add(entry):
            yield [self._found(ended)]
        if ended or (not self._first_line and isinstance(entry, Said | Wrote | Called)):
            self._first_line = line

    def _found(self, turn: LoggedTurn) -> FoundTurn:
        line, tools = self._first_line or 1, tools_called(turn)
        return FoundTurn(turn, tools, line, conversation=self._conversation, thread=1)
