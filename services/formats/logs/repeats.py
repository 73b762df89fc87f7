"""Follows conversations through a log of requests to a model.

Such a log tells a turn many times: once for each step, and again in every later request. What is
remembered is bounded, so a turn that comes back after very many others counts twice.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cachetools import LRUCache

from trueloom.formats.entries import Entry, Ignored, Missing, Stamped, read_stop
from trueloom.formats.logs.exchange import Exchange
from trueloom.formats.logs.found import FoundTurn, tools_called
from trueloom.formats.messages import read_entries
from trueloom.formats.tools import FormatError
from trueloom.formats.turns import LoggedTurn, TurnBuilder
from trueloom.formats.values import as_text

_TURNS_REMEMBERED = 200_000
_RESPONSE_BYTES_REMEMBERED = 64 * 1024 * 1024
_BYTES_OF_A_BUILDER = 4096


@dataclass(slots=True)
class _Seen:
    trace: int = 0
    """The trace whose reply it was. Zero while it is known only as another turn's history."""
    thread: int = 0
    """Its conversation, until a later row has gone on from it."""


class Conversations:
    def __init__(self, skipped: Counter[str]) -> None:
        self._skipped = skipped
        self._seen = LRUCache[int, _Seen](_TURNS_REMEMBERED)
        self._responses = LRUCache[str, tuple[TurnBuilder, int]](
            _RESPONSE_BYTES_REMEMBERED, getsizeof=lambda kept: kept[1]
        )
        self._count = 0

    def turns_in(self, exchange: Exchange, line: int) -> list[FoundTurn]:
        """All that the exchange holds, with those that an earlier one held marked."""
        if not (turns := self._turns(exchange)):
            return []
        self._count += 1
        keys = [hash((exchange.conversation, turn.fingerprint)) for turn in turns]
        before = [self._seen.get(key) for key in keys]
        trace = hash(exchange.trace or self._count)
        if before[-1] and before[-1].trace not in (0, trace):
            before[-1] = None  # Two people had the same exchange.
        thread = self._thread(before, goes_on=not turns[-1].unfinished)
        self._seen.update(
            {k: _Seen() for k, seen in zip(keys[:-1], before, strict=False) if not seen}
        )
        if not turns[-1].unfinished:
            self._seen[keys[-1]] = _Seen(trace, thread)
        tools = tools_called(turns[-1]) if exchange.tools is None else exchange.tools
        own = FoundTurn(turns[-1], tools, line, exchange.id, exchange.conversation, thread)
        return [
            replace(own, turn=turn, repeated=bool(seen), has_own_row=exchange.has_own_row)
            for turn, seen in zip(turns, before, strict=True)
        ]

    def _thread(self, before: list[_Seen | None], *, goes_on: bool) -> int:
        """That of the last turn seen before, unless another row has gone on from it."""
        last = next(filter(None, reversed(before)), _Seen())
        thread = last.thread or self._count
        if goes_on:
            last.thread = 0
        return thread

    def _turns(self, exchange: Exchange) -> list[LoggedTurn]:
        earlier, _ = self._responses.get(exchange.previous_response_id, (None, 0))
        builder = earlier.fork() if earlier else TurnBuilder()
        if exchange.kept_upstream and not earlier:
            builder.add(Missing())
        turns = [*map(builder.add, self._entries(exchange)), builder.current()]
        if exchange.response_id:
            size = len(as_text(exchange.messages)) + _BYTES_OF_A_BUILDER
            self._responses[exchange.response_id] = (builder, min(size, _RESPONSE_BYTES_REMEMBERED))
        return [turn for turn in turns if turn]

    def _entries(self, exchange: Exchange) -> Iterator[Entry]:
        yield Stamped(exchange.model, exchange.time)
        if exchange.system:
            yield from read_entries({"role": "system", "content": exchange.system})
        for number, message in enumerate(exchange.messages, 1):
            try:
                for entry in read_entries(message):
                    if isinstance(entry, Ignored):
                        self._skipped[entry.kind] += 1
                    yield entry
            except FormatError as error:
                raise FormatError(f"message {number}: {error}") from None
        yield from read_stop(exchange.stop_reason)
