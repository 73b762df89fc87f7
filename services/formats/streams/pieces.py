"""What a stream is read into, and how a chunk's fields are reached without its SDK."""

import json
import secrets
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

from trueloom.formats.tools import FormatError, ToolCall


class Ending(Enum):
    """Why one response of a model ended."""

    STOP = auto()
    LENGTH = auto()
    REFUSAL = auto()
    CONTENT_FILTER = auto()
    AWAITING_APPROVAL = auto()
    PAUSED = auto()
    """The provider stopped between its own tool calls, and goes on if asked."""
    FAILED = auto()
    """It went wrong, or ended for a reason that is not known here."""


Piece = str | bytes | ToolCall | Ending
"""A call for the caller comes just before STOP. One that the provider runs comes as it is made.

If a call comes again, that is with its result.
"""


class ProviderError(RuntimeError):
    """The stream reported an error, or broke off."""


def field(chunk: object, *path: str) -> Any:
    """`chunk.a.b` or `chunk["a"]["b"]`, and None where either leads nowhere."""
    for name in path:
        chunk = chunk.get(name) if isinstance(chunk, Mapping) else getattr(chunk, name, None)
    return chunk


def plain(value: Any) -> Any:
    """An SDK's object as the JSON that it was made from."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)
    return value


def as_sent(value: Any) -> Any:
    """An SDK's object with just the fields that the provider sent, nulls and unknown ones too."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)
    return value if isinstance(value, Mapping) else getattr(value, "__dict__", {})


def json_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


def joined(parts: list[str]) -> str:
    """The parts as one text, in which a surrogate pair that was cut in two is a character again."""
    return "".join(parts).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def new_call_id() -> str:
    return f"call_{secrets.token_hex(8)}"


def not_a_stream(given: object) -> FormatError:
    kind = field(given, "type") or field(given, "object")
    named = f" of type {kind!r}" if isinstance(kind, str) else ""
    return FormatError(
        f"cannot stream from this {type(given).__name__}{named}. Give text, or the chunks of an "
        "OpenAI or Anthropic stream; a request needs stream=True"
    )


def cut_short() -> ProviderError:
    return ProviderError("the provider's stream ended before its response did")


def provider_error(error: object) -> ProviderError:
    return ProviderError(f"the provider reported an error: {field(error, 'message') or error}")
