"""The tool calls of one turn, each matched with its result, within a budget of bytes."""

from collections.abc import Sequence
from dataclasses import replace

from trueloom.formats.tools import ToolCall, ToolOutcome
from trueloom.gate.stream.characters import byte_length, first_bytes
from trueloom.gate.stream.start import Limits
from trueloom.runtime.errors import InvalidField, LimitExceeded, OutOfOrder

# Once the budget is spent a text still keeps this much, which is enough to tell how a call ended.
_LEAST_KEPT = 1024
# A sentence is checked against this many calls, and as many older ones, so that cost is linear.
_NEWEST = 64


class CallLog:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._budget = _Budget(limits)
        self._calls: list[ToolCall] = []
        self._latest: dict[str, int] = {}
        self._at_worst: list[ToolCall] = []
        self._older: dict[tuple[str, ToolOutcome | None], int] = {}
        self._snapshot: tuple[ToolCall, ...] | None = None

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        return tuple(self._calls)

    @property
    def at_worst(self) -> tuple[ToolCall, ...]:
        """What one sentence is checked against. A running call is taken as failed, as it yet may.

        These are the newest calls, after the last of each tool and outcome from before those. A
        sentence that only another call backs is held until the whole turn is checked.
        """
        if self._snapshot is None:
            older = (self._at_worst[index] for index in sorted({*self._older.values()}))
            self._snapshot = (*older, *self._at_worst[-_NEWEST:])
        return self._snapshot

    def add(self, call: ToolCall) -> None:
        if not call.name:
            raise InvalidField("tool_call.name", "is required")
        if len(self._calls) >= self._limits.tool_calls:
            raise LimitExceeded("tool_call", len(self._calls) + 1, self._limits.tool_calls, "calls")
        self._budget.keep_whole("tool_call.name", call.id + call.name)
        call, running = self._budget.fit(call), not call.result and call.outcome is None
        self._latest[call.id] = len(self._calls)
        self._calls.append(replace(call, outcome=ToolOutcome.UNKNOWN) if running else call)
        self._at_worst.append(replace(call, outcome=ToolOutcome.FAILED) if running else call)
        self._changed(len(self._calls) - _NEWEST - 1)

    def complete(self, call_id: str, result: str, outcome: ToolOutcome | None, cut: bool) -> None:
        index = self._latest.get(call_id)
        if index is None:
            raise OutOfOrder("no call of this turn has this id", field="tool_result.call_id")
        kept = self._budget.keep(result)
        call = replace(self._calls[index], result=kept, outcome=outcome, cut=cut or kept != result)
        self._calls[index] = self._at_worst[index] = call
        self._changed(index)

    def _changed(self, index: int) -> None:
        self._snapshot = None
        if 0 <= index < len(self._calls) - _NEWEST:
            kind = (self._at_worst[index].name, self._at_worst[index].outcome)
            self._older.pop(kind, None)
            self._older[kind] = index
            if len(self._older) > _NEWEST:
                del self._older[next(iter(self._older))]


def earlier_calls(calls: Sequence[ToolCall], limits: Limits) -> tuple[ToolCall, ...]:
    """The newest of them, within a budget of their own that is spent on the newest first."""
    budget = _Budget(limits)
    return tuple(map(budget.fit, reversed(calls[-limits.tool_calls :])))[::-1]


def most_bytes(limits: Limits) -> int:
    """The most that a log can come to hold."""
    return limits.turn_bytes + 3 * _LEAST_KEPT * limits.tool_calls


class _Budget:
    def __init__(self, limits: Limits) -> None:
        self._longest = limits.tool_result_bytes
        self._room = limits.turn_bytes

    def fit(self, call: ToolCall) -> ToolCall:
        arguments, result = self.keep(call.arguments), self.keep(call.result)
        if arguments is call.arguments and result is call.result:
            return call
        cut = call.cut or result is not call.result
        return replace(call, arguments=arguments, result=result, cut=cut)

    def keep(self, text: str) -> str:
        size, most = byte_length(text), min(self._longest, max(self._room, _LEAST_KEPT))
        self._room -= min(size, most)
        return text if size <= most else first_bytes(text, most)

    def keep_whole(self, field: str, text: str) -> None:
        if (size := byte_length(text)) > (most := max(self._room, _LEAST_KEPT)):
            raise LimitExceeded(field, size, most)
        self._room -= size
