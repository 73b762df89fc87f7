"""LangChain's messages, as LangGraph's state and LangSmith's runs hold them."""

from trueloom.formats.entries import Entry, Stamped, returned
from trueloom.formats.values import Json, as_list, as_object, as_text, first

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "system": "system",
    "tool": "tool",
    "function": "function",
}


def with_role(message: Json) -> Json | None:
    """The message in OpenAI's form, from `model_dump`, `dumpd` or `messages_to_dict`."""
    fields = as_object(first(message, "kwargs", "data")) or message
    path = as_list(message.get("id"))
    kind = as_text(path[-1] if path else message.get("type")).lower()
    role = _ROLES.get(kind.removesuffix("chunk").removesuffix("message"))
    if role is None or "content" not in fields:
        return None
    extras = as_object(fields.get("additional_kwargs"))
    calls = as_list(fields.get("tool_calls")) or as_list(extras.get("tool_calls"))
    about = as_object(fields.get("response_metadata"))
    return {
        **fields,
        "role": role,
        "content": _without(calls, fields["content"]),
        "tool_calls": calls,
        "function_call": extras.get("function_call") if not calls else None,
        "stamp": Stamped(as_text(first(about, "model_name", "model"))),
        "finish_reason": first(about, "finish_reason", "stop_reason", "stopReason"),
    }


def read_part(part: Json) -> list[Entry]:
    """The result of a tool that the provider ran. Its call has OpenTelemetry's form."""
    if part.get("type") == "server_tool_result":
        return [returned(part, part.get("tool_call_id"), part.get("output"))]
    return []


def _without(calls: list[object], content: object) -> object:
    """A call stands both in `tool_calls` and, in its provider's form, in the content."""
    if not isinstance(content, list):
        return content
    ids = [as_object(call).get("id") or "" for call in calls]
    return [block for block in content if as_object(block).get("id") not in ids]
