"""Reads logs whose rows are requests to a model, each with the conversation so far."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from trueloom.formats.entries import Ignored
from trueloom.formats.logs import written
from trueloom.formats.logs.exchange import Exchange, read_row
from trueloom.formats.logs.found import FoundTurn
from trueloom.formats.logs.offers import read_offer
from trueloom.formats.logs.repeats import Conversations
from trueloom.formats.tools import FormatError


class RowReader:
    """Gives a row for each row of a team's own log, with the turns that it repeats marked."""

    def __init__(self, skipped: Counter[str]) -> None:
        self._conversations = Conversations(skipped)
        self._written = 0

    def read(self, value: object, line: int) -> Iterator[list[FoundTurn]]:
        if row := written.fields_of(value):
            self._written += 1
            turn, tools = written.read_turn(row), read_offer(row.get("tools", row.get("functions")))
            yield [FoundTurn(turn, tools or (), line, thread=-self._written, has_own_row=True)]
        elif not isinstance(value, dict | list):
            raise FormatError("a row must be a JSON object")
        elif found := self._conversations.turns_in(read_row(value), line):
            yield [*found[:-1], replace(found[-1], repeated=False)]
        else:
            raise FormatError("the messages hold no reply from the assistant")

    def end(self) -> Iterator[list[FoundTurn]]:
        yield from ()


class StoreReader:
    """Gives each finished turn of an export once, in whatever order its requests come."""

    def __init__(
        self,
        records: Callable[[object], Sequence[Any]],
        read_record: Callable[[Any], Exchange | Ignored],
        skipped: Counter[str],
    ) -> None:
        self._records, self._read_record, self._skipped = records, read_record, skipped
        self._conversations = Conversations(skipped)

    def read(self, value: object, line: int) -> Iterator[list[FoundTurn]]:
        """A row may be a batch of many records. A bad one is raised after the rest are given."""
        records, causes = self._records(value), []
        for number, record in enumerate(records, 1):
            try:
                if new := self._new_turns(record, line):
                    yield new
            except FormatError as error:
                causes.append(f"record {number}: {error}" if records[1:] else str(error))
        if causes:
            more = f" (and {len(causes) - 1:,} more)" if causes[1:] else ""
            raise FormatError(causes[0] + more)

    def end(self) -> Iterator[list[FoundTurn]]:
        yield from ()

    def _new_turns(self, record: object, line: int) -> list[FoundTurn]:
        exchange = self._read_record(record)
        if isinstance(exchange, Ignored):
            self._skipped[exchange.kind] += 1
            return []
        found = self._conversations.turns_in(exchange, line)
        if found and found[-1].turn.unfinished:
            found.pop()
        if not (new := [each for each in found if not each.repeated]):
            self._skipped["request that ends no new turn"] += 1
        return new
