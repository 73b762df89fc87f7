"""Reads what a report carries for a reviewer. None of it is worth losing the verdict for."""

import math
from collections.abc import Mapping
from dataclasses import replace

from trueloom.formats.activity import Activity
from trueloom.formats.tools import Tool, ToolCall
from trueloom.retry.v1 import ledger_pb2
from trueloom.runtime.fields import LONGEST_ID_BYTES, without_nul
from trueloom.runtime.wire import read_tool, read_tool_call
from trueloom.type.v1 import tool_pb2

MOST_SIGNALS = 256


def read_activity(message: ledger_pb2.Activity) -> Activity:
    return Activity(
        tools=tuple(map(_tool, message.tools)),
        calls=tuple(map(_call, message.calls)),
        prior_calls=tuple(map(_call, message.prior_calls)),
        omitted_calls=min(max(message.omitted_calls, 0), 2**30),
    )


def read_signals(signals: Mapping[str, float]) -> dict[str, float]:
    return {
        without_nul(name): round(value, 6)
        for name, value in sorted(signals.items())[:MOST_SIGNALS]
        if math.isfinite(value) and len(name) <= LONGEST_ID_BYTES
    }


def _tool(message: tool_pb2.Tool) -> Tool:
    tool = read_tool(message)
    name, description, schema = map(without_nul, (tool.name, tool.description, tool.input_schema))
    hints = replace(tool.annotations, title=without_nul(tool.annotations.title))
    return Tool(name, description, schema, hints)


def _call(message: tool_pb2.ToolCall) -> ToolCall:
    call = read_tool_call(message)
    name, arguments, result = map(without_nul, (call.name, call.arguments, call.result))
    return ToolCall(name, arguments, result, call.outcome, call.cut)
