"""Reads one message, from any provider or framework, as the things that happened in it.

No two formats give one shape two meanings, and a framework's log may hold any provider's blocks.
So each part of a message goes to whichever format knows it.
"""

from collections.abc import Iterator, Mapping
from itertools import groupby

from trueloom.formats.entries import (
    Entry,
    Instructed,
    Noted,
    Said,
    Stamped,
    Wrote,
    read_stop,
    returned,
)
from trueloom.formats.logs import anthropic, bedrock, gemini, langchain, openai, otel, vercel
from trueloom.formats.tools import FormatError
from trueloom.formats.values import Json, as_object, as_text, first

_PART_READERS = tuple(
    module.read_part for module in (openai, anthropic, bedrock, gemini, otel, vercel, langchain)
)


def is_message(value: object) -> bool:
    if not isinstance(value, Mapping) or {"reply", "deltas", "messages"} & value.keys():
        return False
    return "call_id" in value or "role" in _with_role(value)


def read_entries(message: object) -> Iterator[Entry]:
    if not isinstance(message, Mapping):
        raise FormatError("must be an object")
    message = _with_role(message)
    match role := as_text(message.get("role")).strip().lower():
        case "user" | "human":
            yield from _from_user(_parts(message))
        case "assistant" | "model" | "ai":
            yield from _from_assistant(message)
        case "tool" | "function":
            yield from _from_tool(message)
        case "system" | "developer":
            yield from (Instructed(e.text) for e in _parts(message) if isinstance(e, Wrote))
        case "":
            yield from openai.read_item(message)
        case _:
            raise FormatError(
                f"the role {role!r} is not user, assistant, tool, system or developer"
            )


def _with_role(message: Json) -> Json:
    if "role" in message:
        return message
    return langchain.with_role(message) or gemini.with_role(message) or message


def _from_user(parts: list[Entry]) -> Iterator[Entry]:
    results = [part for part in parts if not isinstance(part, Wrote)]
    yield from results
    words = []
    for text in (part.text for part in parts if isinstance(part, Wrote) and part.text.strip()):
        # Agent harnesses slip tagged reminders in beside results. Those are not the user's words.
        if results and text.lstrip().startswith("<"):
            yield Noted(text)
        else:
            words.append(text)
    if words or not results:
        yield Said("\n".join(words))


def _from_assistant(message: Json) -> Iterator[Entry]:
    if isinstance(stamp := message.get("stamp"), Stamped):
        yield stamp
    entries = [*_parts(message), *openai.read_beside_content(message)]
    for is_text, run in groupby(entries or [Wrote("")], lambda entry: isinstance(entry, Wrote)):
        if is_text:
            yield Wrote("".join(entry.text for entry in run if isinstance(entry, Wrote)))
        else:
            yield from run
    yield from read_stop(first(message, "stop_reason", "finish_reason"))


def _from_tool(message: Json) -> list[Entry]:
    """One result as its content, or a list of parts that each name their call."""
    content = first(message, "content", "parts")
    if "tool_call_id" not in message and isinstance(content, list):
        parts = [entry for part in map(as_object, content) for entry in _read_part(part)]
        if results := [part for part in parts if not isinstance(part, Wrote)]:
            return list(results)
    return [returned(message, message.get("tool_call_id"), content)]


def _parts(message: Json) -> list[Entry]:
    """What the content holds, with all of its text as `Wrote`, whoever wrote it."""
    content = message.get("parts") or message.get("content")
    given = content if isinstance(content, list) else [content] if content is not None else []
    if not all(isinstance(part, str | Mapping) for part in given):
        raise FormatError('"content" must be text or a list of blocks')
    return [e for p in given for e in ([Wrote(p)] if isinstance(p, str) else _read_part(p))]


def _read_part(part: Json) -> list[Entry]:
    """Empty for an image, a file, the model's reasoning and whatever else no check reads."""
    return next(filter(None, (read(part) for read in _PART_READERS)), [])
