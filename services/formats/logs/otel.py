"""The parts of a message under OpenTelemetry's GenAI conventions."""

from trueloom.formats.entries import Entry, called, returned
from trueloom.formats.values import Json, first


def read_part(part: Json) -> list[Entry]:
    match part.get("type"):
        case "tool_call" | "server_tool_call":
            arguments = first(part, "arguments", "server_tool_call", "args")
            return [called(part.get("name"), arguments, part.get("id"))]
        case "tool_call_response" | "server_tool_call_response":
            result = first(part, "response", "result", "server_tool_call_response")
            return [returned(part, part.get("id"), result)]
    return []
