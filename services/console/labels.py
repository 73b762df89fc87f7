"""Reviewed turns as the rows that `gate check` and `gate train` read."""

import json
from typing import Any

from trueloom.console.rendering import named
from trueloom.formats.logs.written import write_call, write_tool
from trueloom.retry.v1.ledger_pb2 import (
    REVIEW_MISSED_FAULT,
    REVIEW_RIGHT,
    ListTurnsRequest,
    Turn,
)
from trueloom.runtime.wire import read_tool, read_tool_call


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
        "tools": [write_tool(read_tool(tool)) for tool in activity.tools],
        "tool_calls": [write_call(read_tool_call(call)) for call in activity.calls],
        "prior_tool_calls": [write_call(read_tool_call(call)) for call in activity.prior_calls],
        "signals": {name: round(n, 6) for name, n in sorted(turn.assessment.signals.items())},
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
