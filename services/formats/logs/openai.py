"""OpenAI's Chat Completions messages and Responses items."""

from dataclasses import replace

from trueloom.formats.entries import (
    Called,
    Entry,
    Ignored,
    Missing,
    Noted,
    Stop,
    Stopped,
    Wrote,
    read_call,
    returned,
)
from trueloom.formats.outcomes import reported_outcome
from trueloom.formats.tools import FormatError, ToolCall, ToolOutcome
from trueloom.formats.values import Json, as_text, first

_RUN_BY_THE_CALLER = ("function_call", "custom_tool_call", "local_shell_call", "shell_call")


def read_part(part: Json) -> list[Entry]:
    """Text, which most formats write as OpenAI does. Gemini marks its reasoning as `thought`."""
    kind = part.get("type") or "text"
    match part:
        case {"type": "refusal"}:
            return [Wrote(as_text(first(part, "refusal", "text"))), Stopped(Stop.REFUSAL)]
        case _ if kind not in ("text", "input_text", "output_text") or part.get("thought"):
            return []
        case {"text": str(text)} | {"text": {"value": str(text)}} | {"content": str(text)}:
            return [Wrote(text)]
        case {"type": str()}:
            raise FormatError('a text block needs a "text" that is text')
    return []


def read_beside_content(message: Json) -> list[Entry]:
    """The calls and the refusal of an assistant's message."""
    calls = message.get("tool_calls") or ([f] if (f := message.get("function_call")) else [])
    if not isinstance(calls, list):
        raise FormatError('"tool_calls" must be a list')
    refusal = message.get("refusal")
    refused = read_part({"type": "refusal", "refusal": refusal}) if refusal else []
    return [*refused, *(Called(read_call(call)) for call in calls)]


def read_item(item: Json) -> list[Entry]:
    """A Responses item that is not a message."""
    match as_text(item.get("type")):
        case "":
            raise FormatError('needs a "role"')
        case "reasoning" | "mcp_list_tools" | "mcp_approval_response":
            return []
        case "item_reference":
            return [Missing()]
        case "compaction":
            return [Noted("", is_summary=True)]
        case "mcp_approval_request":
            return [Stopped(Stop.AWAITING_APPROVAL)]
        case "tool_search_output":
            call_id = item.get("call_id")
            return [returned(item, call_id, item.get("tools"))] if call_id else []
        case kind if kind.endswith("_call_output"):
            return [returned(item, first(item, "call_id", "id"), item.get("output"))]
        case kind if kind.endswith("_call"):
            return [Called(_call(kind, item))]
        case kind:
            return [Ignored(kind)]


def _call(kind: str, item: Json) -> ToolCall:
    """A hosted tool is named by its type, and its item says how it went."""
    arguments = first(item, "arguments", "input", "action", "operation", "code")
    name = item.get("name") or kind.removesuffix("_call")
    call = read_call({**item, "name": name, "arguments": arguments})
    if kind in _RUN_BY_THE_CALLER or item.get("call_id"):
        return call
    result = returned(item, call.id, first(item, "error", "output", "outputs", "results"))
    outcome = reported_outcome(item) or ToolOutcome.SUCCEEDED
    return replace(call, result=result.result, outcome=outcome)
