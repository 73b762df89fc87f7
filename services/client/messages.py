"""One message of a conversation, in no provider's form."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from trueloom.formats.streams.anthropic import THINKING
from trueloom.formats.streams.pieces import plain
from trueloom.formats.streams.response import Echo
from trueloom.formats.tools import Api, ToolCall
from trueloom.gate.stream.characters import whole_characters

Json = dict[str, Any]
Content = str | Sequence[Mapping[str, Any]]
"""What a user sends: text, or content parts as OpenAI or Anthropic writes them."""


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant"]
    text: str
    calls: tuple[ToolCall, ...] = ()
    """The calls that followed the text, with their results."""
    attachments: tuple[Json, ...] = ()
    """The user's content parts that are not text, as they were given."""
    _hosted: tuple[ToolCall, ...] = ()
    """Calls that the provider ran. They back claims, and need no answer from us."""
    _echo: Echo | None = field(default=None, repr=False)
    _model: str = ""


def from_user(content: Content) -> Message:
    if isinstance(content, str):
        return Message("user", whole_characters(content))
    parts: list[Any] = list(map(plain, content)) if isinstance(content, list | tuple) else [None]
    if not all(isinstance(part, Mapping) and "type" in part for part in parts):
        raise TypeError("a message must be text, or a list of content parts that each have a type")
    is_text = ("text", "input_text")
    text = "\n".join(str(part.get("text", "")) for part in parts if part["type"] in is_text)
    others = tuple(dict(part) for part in parts if part["type"] not in is_text)
    return Message("user", whole_characters(text), attachments=others)


def calls_in(messages: Iterable[Message]) -> list[ToolCall]:
    return [call for message in messages for call in (*message._hosted, *message.calls)]


def for_model(messages: Iterable[Message], model: str) -> tuple[Message, ...]:
    """What one model signed or reasoned means nothing to another."""
    seen = (each if each._model == model else replace(each, _echo=None) for each in messages)
    return tuple(
        each
        for each in seen
        if each.text or each.calls or each.attachments or (each._echo and each._echo.items)
    )


def lasting(messages: Sequence[Message]) -> list[Message]:
    """With just those parts of each echo that a provider takes back under another prompt."""
    # A provider refuses a call of its own that has no result, once its turn has been left.
    if not all(call.outcome for message in messages for call in message._hosted):
        return [replace(message, _echo=None) for message in messages]
    return [replace(each, _echo=each._echo and _lasting(each._echo)) for each in messages]


def _lasting(echo: Echo) -> Echo | None:
    if echo.api is Api.ANTHROPIC:
        return Echo(echo.api, [block for block in echo.items if block["type"] not in THINKING])
    # Reasoning that is not sealed in its item is a pointer to the provider's store, which expires.
    reasoning = (item for item in echo.items if item.get("type") == "reasoning")
    return echo if all(item.get("encrypted_content") for item in reasoning) else None
