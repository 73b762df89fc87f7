"""The tool calls of one turn, each matched with its result."""

from dataclasses import replace

from trueloom.formats.tools import ToolCall, ToolOutcome
from trueloom.gate.stream.characters import byte_length, first_bytes
from trueloom.gate.stream.start import Limits
from trueloom.runtime.errors import InvalidField, LimitExceeded, OutOfOrder


class CallLog:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._calls: list[ToolCall] = []
        self._at_worst: list[ToolCall] = []
        self._snapshot: tuple[ToolCall, ...] | None = None
        self._latest: dict[str, int] = {}

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        return tuple(self._calls)

    @property
    def at_worst(self) -> tuple[ToolCall, ...]:
        """The calls, with each that is still running taken as failed, since it yet may."""
        if self._snapshot is None:
            self._snapshot = tuple(self._at_worst)
        return self._snapshot

    def add(self, call: ToolCall) -> None:
        if not call.name:
            raise InvalidField("tool_call.name", "is required")
        if len(self._calls) >= self._limits.tool_calls:
            raise LimitExceeded("tool_call", len(self._calls) + 1, self._limits.tool_calls, "calls")
        call, running = within(self._limits, call), not call.result and call.outcome is None
        self._latest[call.id] = len(self._calls)
        self._calls.append(replace(call, outcome=ToolOutcome.UNKNOWN) if running else call)
        self._at_worst.append(replace(call, outcome=ToolOutcome.FAILED) if running else call)
        self._snapshot = None

    def complete(self, call_id: str, result: str, outcome: ToolOutcome | None, cut: bool) -> None:
        index = self._latest.get(call_id)
        if index is None:
            raise OutOfOrder("no call of this turn has this id", field="tool_result.call_id")
        call = replace(self._calls[index], result=result, outcome=outcome, cut=cut)
        self._calls[index] = self._at_worst[index] = within(self._limits, call)
        self._snapshot = None


def within(limits: Limits, call: ToolCall) -> ToolCall:
    """`call` with a long result cut and marked. Arguments are held to the same size."""
    most = limits.tool_result_bytes
    if byte_length(call.result) > most:
        call = replace(call, result=first_bytes(call.result, most), cut=True)
    if byte_length(call.arguments) > most:
        call = replace(call, arguments=first_bytes(call.arguments, most))
    return call
