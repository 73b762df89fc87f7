"""A turn's tools and calls, cut to the size that the ledger keeps for a reviewer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile

from trueloom.formats.tools import Tool, ToolCall

MOST_BYTES = 64 * 1024
_TOOL_BYTES = 20 * 1024
_PRIOR_BYTES = 4 * 1024
# What an entry is taken to cost beside its texts, so that empty ones are bounded too.
_ENTRY_BYTES = 16


@dataclass(frozen=True, slots=True)
class Activity:
    tools: tuple[Tool, ...] = ()
    calls: tuple[ToolCall, ...] = ()
    prior_calls: tuple[ToolCall, ...] = ()
    omitted_calls: int = 0

    def to_keep(self) -> "Activity":
        """At most `MOST_BYTES`. The longest texts are cut first, and then the oldest calls go."""
        tools = _fit_tools(self.tools)
        # An earlier call may be a private turn's, so its arguments and result never stay.
        prior = tuple(
            ToolCall(call.name, outcome=call.outcome, cut=True)
            for call in _newest(self.prior_calls, _PRIOR_BYTES)
        )
        used = sum(_label(tool) + _size(tool.description + tool.input_schema) for tool in tools)
        room = MOST_BYTES - used - sum(map(_label, prior))
        calls = _fit_calls(_newest(self.calls, room // 2), room)
        return Activity(tools, calls, prior, self.omitted_calls + len(self.calls) - len(calls))


def _fit_tools(tools: Sequence[Tool]) -> tuple[Tool, ...]:
    tools = tools[: _how_many_fit(tools, _TOOL_BYTES)]
    room = _TOOL_BYTES - sum(map(_label, tools))
    if sum(_size(tool.description) + _size(tool.input_schema) for tool in tools) <= room:
        return tuple(tools)
    # Half a schema is not JSON, and says less than a description does.
    most = _fair_share([_size(tool.description) for tool in tools], room)
    return tuple(Tool(t.name, _cut(t.description, most), "", t.annotations) for t in tools)


def _fit_calls(calls: Sequence[ToolCall], room: int) -> tuple[ToolCall, ...]:
    sizes = [_size(text) for call in calls for text in (call.arguments, call.result)]
    most = _fair_share(sizes, room - sum(map(_label, calls)))
    return tuple(
        replace(
            call,
            id="",
            arguments=_cut(call.arguments, most),
            result=_cut(call.result, most),
            cut=call.cut or result_size > most,
        )
        for call, result_size in zip(calls, sizes[1::2], strict=True)
    )


def _newest(calls: Sequence[ToolCall], room: int) -> Sequence[ToolCall]:
    return calls[len(calls) - _how_many_fit(reversed(calls), room) :]


def _how_many_fit(entries: Iterable[Tool | ToolCall], room: int) -> int:
    return len(list(takewhile(lambda total: total <= room, accumulate(map(_label, entries)))))


def _fair_share(sizes: list[int], room: int) -> int:
    """The largest size that every text may have if all of them are to fit in `room`."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - done)):
            return share
        room -= size
    return max(sizes, default=0)


def _label(entry: Tool | ToolCall) -> int:
    title = entry.annotations.title if isinstance(entry, Tool) else ""
    return _ENTRY_BYTES + _size(entry.name + title)


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def _cut(text: str, size: int) -> str:
    return text[:size].encode()[:size].decode(errors="ignore")
