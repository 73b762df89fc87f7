"""Tells which API a chunk is from, and reads it."""

from collections.abc import Iterable

from trueloom.formats.streams.anthropic import AnthropicReader
from trueloom.formats.streams.chat import ChatReader
from trueloom.formats.streams.pieces import Ending, Piece, field, not_a_stream, provider_error
from trueloom.formats.streams.response import Echo, ResponseReader
from trueloom.formats.streams.responses import ResponsesReader
from trueloom.formats.tools import ToolCall

_ANTHROPIC_EVENTS = ("message_start", "message_delta", "message_stop")


class StreamReader:
    """Reads one stream, or several in a row. Reasoning, usage and pings give no pieces."""

    def __init__(self, hosted: dict[str, ToolCall] | None = None) -> None:
        self.hosted = {} if hosted is None else hosted
        """The calls that the provider runs, by id. A result may come in a later stream."""
        self._reader: ResponseReader | None = None

    @property
    def echo(self) -> Echo | None:
        return self._reader.echo if self._reader else None

    def read(self, chunk: object) -> list[Piece]:
        """Text, bytes and other pieces stand for themselves."""
        return [piece for piece in self._read(chunk) if piece]

    def end(self) -> None:
        """Raises `ProviderError` if a provider's response was left unfinished."""
        if self._reader:
            self._reader.end()

    def _read(self, chunk: object) -> Iterable[Piece]:
        if isinstance(chunk, ToolCall) and self._reader and (chunk.result or chunk.outcome):
            return [*self._reader.ran_early(chunk.id), chunk]
        if isinstance(chunk, str | bytes | ToolCall | Ending):
            return [chunk]
        kind = field(chunk, "type")
        if kind == "chunk":  # OpenAI's `chat.completions.stream` wraps each one.
            chunk, kind = field(chunk, "chunk"), None
        if kind == "error" or (kind is None and field(chunk, "error")):
            raise provider_error(field(chunk, "error") or chunk)
        if reader := _reader_of(chunk, kind):
            if not isinstance(self._reader, reader):
                self._reader = reader(self.hosted)
            return self._reader.read(chunk)
        if self._is_passed_over(chunk, kind):
            return ()
        raise not_a_stream(chunk)

    def _is_passed_over(self, chunk: object, kind: object) -> bool:
        """Providers add kinds of event, and their SDKs' helpers repeat events under other names.

        Outside a provider's stream the same leniency would turn a stranger into an empty reply.
        """
        if not chunk or kind in ("ping", "keepalive"):
            return True
        named = kind or field(chunk, "object") or field(chunk, "usage")
        return self._reader is not None and bool(named)


def _reader_of(chunk: object, kind: object) -> type[ResponseReader] | None:
    if _is_whole_response(chunk, kind):
        raise not_a_stream(chunk)
    if not isinstance(kind, str):
        return None if field(chunk, "choices") is None else ChatReader
    if kind.startswith("response."):
        return ResponsesReader
    is_anthropics = kind in _ANTHROPIC_EVENTS or kind.startswith("content_block_")
    return AnthropicReader if is_anthropics else None


def _is_whole_response(chunk: object, kind: object) -> bool:
    name = field(chunk, "object")
    if name == "chat.completion":  # Some servers call their chunks that too.
        return any(field(choice, "delta") is None for choice in field(chunk, "choices") or ())
    return name == "response" or kind == "message"
