"""What a provider's or an MCP server's own record of a call says of how it went."""

from collections.abc import Mapping
from typing import Any

from trueloom.formats.tools import ToolOutcome

_UNFINISHED = ("incomplete", "in_progress", "calling", "searching", "interpreting", "generating")


def reported_outcome(record: Mapping[str, Any]) -> ToolOutcome | None:
    """The outcome of a result item or block, or None if nothing in its form says it went wrong."""
    inner = record.get("content") or record.get("output")
    parts = [
        part
        for part in (inner if isinstance(inner, list) else [inner])
        if isinstance(part, Mapping)
    ]
    flagged = record.get("isError") or record.get("is_error") or record.get("error")
    if flagged or record.get("status") == "failed" or any(map(_failed, parts)):
        return ToolOutcome.FAILED
    timed_out = any(_ending(part).get("type") == "timeout" for part in parts)
    waits = record.get("resultType") == "input_required"
    if timed_out or waits or record.get("status") in _UNFINISHED:
        return ToolOutcome.UNKNOWN
    return None


def _failed(part: Mapping[str, Any]) -> bool:
    is_error = str(part.get("type")).endswith("_error")
    return bool(is_error or part.get("return_code") or _ending(part).get("exit_code"))


def _ending(part: Mapping[str, Any]) -> Mapping[str, Any]:
    """How one command of a `shell_call_output` ended."""
    ending = part.get("outcome")
    return ending if isinstance(ending, Mapping) else {}
