"""Messages as JSON, out and back.

They go out as Chat Completions messages, with what that form lacks under the key "trueloom". They
are read from any provider's form.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

from trueloom.client.functions import unknown
from trueloom.client.messages import Json, Message, from_user
from trueloom.formats.entries import Called, Entry, Returned, Said, Wrote
from trueloom.formats.messages import read_entries
from trueloom.formats.streams.pieces import field, new_call_id, plain
from trueloom.formats.streams.response import Echo
from trueloom.formats.tools import Api, FormatError, ToolCall, ToolOutcome
from trueloom.gate.stream.characters import whole_characters

_OURS = "trueloom"
_NO_RESULT = "has no result in the history"


def write_message(message: Message, **notes: object) -> Iterator[Json]:
    said: Json = {"role": message.role, "content": message.text}
    if message.attachments:
        said["content"] = [{"type": "text", "text": message.text}, *message.attachments]
    if message.calls:
        said["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in message.calls
        ]
    echo = message._echo and asdict(message._echo)
    hosted = list(map(asdict, message._hosted))
    yield _noted(said, **notes, hosted=hosted, echo=echo, model=echo and message._model)
    for call in message.calls:
        result = {"role": "tool", "tool_call_id": call.id, "content": call.result}
        yield _noted(result, outcome=call.outcome, cut=call.cut)


def read_context(items: Iterable[object]) -> tuple[list[str], list[Message]]:
    """The system prompts among a request's messages, and the other messages."""
    given = _listed(items)
    prompts = [from_user(item.get("content") or "").text for item in given if _is_prompt(item)]
    said = read_messages(item for item in given if not _is_prompt(item))
    return prompts, [message for message, _ in said]


def read_messages(items: Iterable[object]) -> list[tuple[Message, Json]]:
    """Each message with its notes. A result joins the message that made its call."""
    read: list[tuple[Message, Json]] = []
    for at, item in enumerate(_listed(items)):
        if _is_prompt(item):
            raise ValueError(f"history[{at}] is a system prompt; give that as `system`")
        try:
            for entry in read_entries(item):
                _add(read, entry, item, item.get(_OURS) or {})
        except FormatError as error:
            raise ValueError(f"history[{at}]: {error}") from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise ValueError(f"history[{at}] is not a message that can be read") from None
    return read


def read_stored_call(stored: Mapping[str, Any]) -> ToolCall:
    call = ToolCall(**stored)
    return replace(call, outcome=call.outcome and ToolOutcome(call.outcome))


def _listed(items: Iterable[object]) -> list[Any]:
    if isinstance(items, str | bytes | Mapping):
        raise ValueError("history takes a list of messages; use json.loads on one that is text")
    return [
        {"role": item[0], "content": item[-1]} if isinstance(item, tuple) else plain(item)
        for item in items
    ]


def _is_prompt(item: object) -> bool:
    return field(item, "role") in ("system", "developer")


def _noted(item: Json, **notes: object) -> Json:
    kept = {name: value for name, value in notes.items() if value}
    return {**item, _OURS: kept} if kept else item


def _add(read: list[tuple[Message, Json]], entry: Entry, item: Json, notes: Json) -> None:
    match entry:
        case Said():
            content = item.get("content")
            parts = from_user(content).attachments if isinstance(content, list) else ()
            attached = tuple(part for part in parts if part["type"] != "tool_result")
            read.append((Message("user", whole_characters(entry.text), (), attached), notes))
        case Wrote():
            read.append((_from_assistant(entry.text, notes), notes))
        case Called():
            if not _may_call(read, notes):
                read.append((_from_assistant("", notes), notes))
            call = replace(entry.call, id=entry.call.id or new_call_id())
            call = call if call.result else unknown(call, _NO_RESULT)
            message, noted = read[-1]
            read[-1] = replace(message, calls=(*message.calls, call)), noted
        case Returned():
            _settle(read, entry, notes)


def _may_call(read: list[tuple[Message, Json]], notes: Json) -> bool:
    """Whether a call belongs to the last message, which is so until that one gets a result."""
    if not read or read[-1][0].role != "assistant":
        return False
    message, noted = read[-1]
    return noted == notes and all(map(_is_waiting, message.calls))


def _is_waiting(call: ToolCall) -> bool:
    return call == unknown(call, _NO_RESULT)


def _from_assistant(text: str, notes: Json) -> Message:
    echo = notes.get("echo")
    return Message(
        "assistant",
        whole_characters(text),
        _hosted=tuple(map(read_stored_call, notes.get("hosted", ()))),
        _echo=Echo(Api(echo["api"]), echo["items"], echo["fields"]) if echo else None,
        _model=notes.get("model", ""),
    )


def _settle(read: list[tuple[Message, Json]], returned: Returned, notes: Json) -> None:
    outcome = ToolOutcome(notes["outcome"]) if "outcome" in notes else returned.outcome
    result = whole_characters(returned.result)
    for at in reversed(range(len(read))):
        message, noted = read[at]
        for call in message.calls:
            if _is_waiting(call) and returned.answers(call):
                done = replace(call, result=result, outcome=outcome, cut="cut" in notes)
                calls = tuple(done if each is call else each for each in message.calls)
                read[at] = replace(message, calls=calls), noted
                return
    # Its call was trimmed off the history. The result can still be the source of a value.
    orphan = ToolCall(returned.name or "unknown", "", result, outcome, id=returned.call_id)
    read.append((Message("assistant", "", _hosted=(orphan,)), {}))
