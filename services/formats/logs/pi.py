"""The sessions of the pi coding agent (`~/.pi/agent/sessions`), and of agents built on it."""

from collections.abc import Iterator

from trueloom.formats import entries
from trueloom.formats.entries import Entry, Noted
from trueloom.formats.messages import read_entries
from trueloom.formats.values import Json, as_list, as_object, as_text, content_text, moment


def recognises(value: object) -> bool:
    match value:
        case {"type": "session", "cwd": _} | {"type": "message", "message": {"role": _}}:
            return True
    return False


def read_line(line: Json) -> Iterator[Entry]:
    match line:
        case {"type": "session"}:
            yield entries.Began(as_text(line.get("id")))
        case {"type": "message", "message": dict(message)}:
            yield entries.Stamped(as_text(message.get("model")), moment(line.get("timestamp")))
            yield from _from_message(message)
        case {"type": "compaction" | "branch_summary", "summary": summary}:
            yield Noted(as_text(summary), is_summary=True)
        case {"type": "custom_message", "content": content}:
            yield Noted(content_text(content))
        case _:
            yield entries.Ignored(as_text(line.get("type")))


def _from_message(message: Json) -> Iterator[Entry]:
    match message.get("role"):
        case "user":
            yield from read_entries(message)
        case "assistant":
            blocks = [_as_anthropic(block) for block in as_list(message.get("content"))]
            yield from read_entries({**message, "content": blocks or message.get("content")})
            yield from entries.read_stop(message.get("stopReason"))
        case "toolResult":
            yield entries.returned(message, message.get("toolCallId"), message.get("content"))
        case _:  # A command that the user ran, or an extension's message.
            yield Noted(as_text(message))


def _as_anthropic(block: object) -> object:
    call = as_object(block)
    return {**call, "type": "tool_use"} if call.get("type") == "toolCall" else block
