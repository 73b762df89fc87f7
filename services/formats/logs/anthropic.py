"""Anthropic's content blocks, for tools run by the caller, by Anthropic or by an MCP server."""

from trueloom.formats.entries import Called, Entry, Noted, read_call, returned
from trueloom.formats.values import Json, as_text


def read_part(part: Json) -> list[Entry]:
    kind = as_text(part.get("type"))
    if kind.endswith("tool_use"):
        return [Called(read_call(part))]
    if kind.endswith("tool_result") and "tool_call_id" not in part:
        return [returned(part, part.get("tool_use_id"), part.get("content"))]
    if kind == "compaction":
        return [Noted(as_text(part.get("content")), is_summary=True)]
    return []
