"""Reviewed turns as the rows that `gate check` and `gate train` read."""

import json
from dataclasses import asdict
from typing import Any

from trueloom.console.rendering import named
from trueloom.retry.v1.ledger_pb2 import (
    REVIEW_MISSED_FAULT,
    REVIEW_RIGHT,
    ListTurnsRequest,
    Turn,
)
from trueloom.runtime.wire import read_tool
from trueloom.type.v1 import tool_pb2

_OK = {tool_pb2.TOOL_OUTCOME_SUCCEEDED: True, tool_pb2.TOOL_OUTCOME_FAILED: False}
_MCP_HINTS = {
    "title": "title",
    "read_only": "readOnlyHint",
    "destructive": "destructiveHint",
    "idempotent": "idempotentHint",
    "open_world": "openWorldHint",
}


def reviewed_turns() -> ListTurnsRequest:
    return ListTurnsRequest(reviewed=True, with_activity=True, page_size=200)


def training_line(turn: Turn) -> str:
    """One line of JSON. Empty for a turn whose calls were not kept, since it would mislead."""
    if not turn.HasField("activity"):
        return ""
    activity, shape = turn.activity, named(turn.assessment, "shape")
    row: dict[str, Any] = {
        "id": f"{turn.conversation_id}/{turn.turn_id}/{turn.attempt}",
        "label": _label(turn),
        "group": turn.conversation_id,
        "model": turn.model,
        "user": turn.user_message,
        # The ledger keeps the reply without its marker, and some checks read the shape.
        "reply": f"[[SHAPE: {shape}]] {turn.reply}" if shape else turn.reply,
        "tools": [_tool(tool) for tool in activity.tools],
        "tool_calls": [_call(call) for call in activity.calls],
        "prior_tool_calls": [_call(call) for call in activity.prior_calls],
        "signals": {name: round(value, 6) for name, value in turn.assessment.signals.items()},
    }
    if activity.omitted_calls:
        row["prior_tool_calls_unknown"] = True
    return json.dumps(row) + "\n"


def _label(turn: Turn) -> str:
    findings = turn.assessment.findings
    if turn.review == REVIEW_RIGHT and findings:
        right = (finding for index, finding in enumerate(findings) if turn.reviews.get(index))
        return next(right, findings[0]).slug
    return "missed_fault" if turn.review == REVIEW_MISSED_FAULT else "clean"


def _tool(message: tool_pb2.Tool) -> dict[str, Any]:
    tool = read_tool(message)
    hints = {_MCP_HINTS[name]: hint for name, hint in asdict(tool.annotations).items()}
    definition = {
        "name": tool.name or "unnamed",
        "description": tool.description,
        "inputSchema": _schema(tool.input_schema),
        "annotations": {name: hint for name, hint in hints.items() if hint not in (None, "")},
    }
    return {name: value for name, value in definition.items() if value}


def _schema(text: str) -> object:
    """The gate takes any text as a schema, and a row may only hold an object."""
    try:
        schema = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return schema if isinstance(schema, dict) else None


def _call(call: tool_pb2.ToolCall) -> dict[str, Any]:
    row: dict[str, Any] = {"name": call.name or "unnamed", "arguments": call.arguments}
    if call.outcome != tool_pb2.TOOL_OUTCOME_UNKNOWN:  # A row says that by having no result.
        row["result"] = call.result
    if call.outcome in _OK:
        row["ok"] = _OK[call.outcome]
    if call.cut:
        row["cut"] = True
    return row
