"""Tells which API a chunk is from, and reads it."""

from collections.abc import Iterator
from enum import Enum
from typing import Any

from trueloom.formats.streams.anthropic import AnthropicReader
from trueloom.formats.streams.chat import ChatReader
from trueloom.formats.streams.pieces import Ending, Piece, field, provider_error
from trueloom.formats.streams.responses import ResponsesReader
from trueloom.formats.tools import FormatError, ToolCall


class Api(Enum):
    CHAT = ChatReader
    RESPONSES = ResponsesReader
    ANTHROPIC = AnthropicReader


class StreamReader:
    """Reads one stream, or several in a row. Reasoning, usage and pings give no pieces."""

    def __init__(self) -> None:
        self._readers: dict[Api, ChatReader | ResponsesReader | AnthropicReader] = {}

    @property
    def echo(self) -> dict[Api, Any]:
        """What the provider needs to see again, in its own form, to go on after a tool call."""
        return {api: reader.echo for api, reader in self._readers.items()}

    def read(self, chunk: object) -> list[Piece]:
        """Text, bytes and other pieces stand for themselves."""
        return [piece for piece in self._read(chunk) if piece]

    def end(self) -> list[Piece]:
        return [piece for reader in self._readers.values() for piece in reader.end()]

    def _read(self, chunk: object) -> Iterator[Piece]:
        if isinstance(chunk, ToolCall) and Api.CHAT in self._readers:
            yield from self._readers[Api.CHAT].end()  # A server may never say that it finished.
        if isinstance(chunk, str | bytes | ToolCall | Ending):
            yield chunk
            return
        kind = field(chunk, "type")
        if kind == "chunk":  # OpenAI's `chat.completions.stream` wraps each one.
            chunk, kind = field(chunk, "chunk"), None
        if kind == "error" or (kind is None and field(chunk, "error")):
            raise provider_error(field(chunk, "error") or chunk)
        if api := _api_of(chunk, kind):
            if api not in self._readers:
                self._readers[api] = api.value()
            yield from self._readers[api].read(chunk)


def not_a_stream(given: object) -> FormatError:
    return FormatError(
        f"cannot stream from this {type(given).__name__}. Give text, or the chunks of an OpenAI "
        "or Anthropic stream; a request needs stream=True"
    )


def _is_whole_response(chunk: object, kind: object) -> bool:
    name = field(chunk, "object")
    if name == "chat.completion":  # Some servers call their chunks that too.
        return any(field(choice, "delta") is None for choice in field(chunk, "choices") or ())
    return name == "response" or kind == "message"


def _api_of(chunk: object, kind: object) -> Api | None:
    if _is_whole_response(chunk, kind):
        raise not_a_stream(chunk)
    if isinstance(kind, str):
        if kind.startswith("response."):
            return Api.RESPONSES
        return Api.ANTHROPIC if kind.startswith(("message_", "content_block_")) else None
    if field(chunk, "choices") is not None:
        return Api.CHAT
    if not chunk or any(field(chunk, name) is not None for name in ("usage", "object")):
        return None
    raise not_a_stream(chunk)
