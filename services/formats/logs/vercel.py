"""The Vercel AI SDK's model messages and UI messages, of versions 4 to 6."""

from trueloom.formats.entries import Entry, Ignored, Returned, called
from trueloom.formats.tools import ToolOutcome
from trueloom.formats.values import Json, as_object, as_text, content_text, first

_DENIED = "The user denied this call."


def read_part(part: Json) -> list[Entry]:
    kind, call_id = as_text(part.get("type")), as_text(part.get("toolCallId"))
    if kind == "tool-invocation":
        return _call_with_result(as_object(part.get("toolInvocation")))
    if kind.startswith("tool-approval-"):
        return [Ignored("tool approval")]
    if "state" in part and (kind == "dynamic-tool" or kind.startswith("tool-")):
        return _call_with_result({"toolName": kind.removeprefix("tool-"), **part})
    if kind == "tool-call":
        return [called(part.get("toolName"), first(part, "input", "args"), call_id)]
    if kind in ("tool-result", "tool-error"):
        text, failed = _output(first(part, "output", "result", "error"))
        failed = failed or kind == "tool-error" or part.get("isError") is True
        return [Returned(call_id, text, ToolOutcome.FAILED if failed else None)]
    return []


def _call_with_result(part: Json) -> list[Entry]:
    """A UI message holds a call and its result as one part, whose `state` says how far it got."""
    call_id = as_text(part.get("toolCallId"))
    call = called(part.get("toolName"), first(part, "input", "args", "rawInput"), call_id)
    match part.get("state"):
        case "output-available" | "result":
            return [call, Returned(call_id, content_text(first(part, "output", "result")))]
        case "output-error":
            return [call, Returned(call_id, as_text(part.get("errorText")), ToolOutcome.FAILED)]
        case "output-denied":
            return [call, Returned(call_id, _DENIED, ToolOutcome.FAILED)]
    return [call]


def _output(output: object) -> tuple[str, bool]:
    """A result's text, and whether it is marked as a failure."""
    match output:
        case {"type": "execution-denied"}:
            return _DENIED, True
        case {"type": "text" | "json" | "content", "value": value}:
            return content_text(value), False
        case {"type": "error-text" | "error-json", "value": value}:
            return as_text(value), True
    return as_text(output), False
