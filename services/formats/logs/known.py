"""The formats of log, and which of them a file is in."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import StrEnum

from trueloom.formats.logs import claude_code, codex, langfuse, langsmith, pi, spans, written
from trueloom.formats.logs.exchange import holds_exchange, read_row
from trueloom.formats.logs.found import LogReader
from trueloom.formats.logs.requests import RowReader, StoreReader
from trueloom.formats.logs.transcripts import TranscriptReader
from trueloom.formats.messages import is_message, read_entries
from trueloom.formats.tools import FormatError


class LogFormat(StrEnum):
    TURNS = "turns"
    OPENAI = "openai"
    RESPONSES = "responses"
    ANTHROPIC = "anthropic"
    BEDROCK = "bedrock"
    GEMINI = "gemini"
    LANGGRAPH = "langgraph"
    VERCEL = "vercel"
    MESSAGES = "messages"
    OTEL = "otel"
    LANGFUSE = "langfuse"
    LANGSMITH = "langsmith"
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    PI = "pi"


# One row is enough to tell each of these.
_SIGNS: dict[LogFormat, Callable[[object], bool]] = {
    LogFormat.CODEX: codex.recognises,
    LogFormat.CLAUDE_CODE: claude_code.recognises,
    LogFormat.PI: pi.recognises,
    LogFormat.OTEL: spans.recognises,
    LogFormat.LANGSMITH: langsmith.recognises,
    LogFormat.LANGFUSE: langfuse.recognises,
}
# Each other format has a conversation a row, and one file may mix them.
_READERS: dict[LogFormat, Callable[[Counter[str]], LogReader]] = {
    LogFormat.CODEX: lambda skipped: TranscriptReader(codex.Codex(), skipped),
    LogFormat.CLAUDE_CODE: lambda skipped: TranscriptReader(claude_code.ClaudeCode(), skipped),
    LogFormat.PI: lambda skipped: TranscriptReader(pi.read_line, skipped),
    LogFormat.MESSAGES: lambda skipped: TranscriptReader(read_entries, skipped, keep_empty=True),
    LogFormat.OTEL: lambda skipped: StoreReader(spans.records, spans.read, skipped),
    LogFormat.LANGSMITH: lambda skipped: StoreReader(langsmith.records, langsmith.read, skipped),
    LogFormat.LANGFUSE: lambda skipped: StoreReader(langfuse.records, langfuse.read, skipped),
    LogFormat.RESPONSES: lambda skipped: StoreReader(lambda row: [row], read_row, skipped),
}


def format_of(head: Sequence[object]) -> LogFormat | None:
    """The format of a file that begins with these rows."""
    if any(map(written.fields_of, head)):
        return LogFormat.TURNS
    for name, recognises in _SIGNS.items():
        if any(map(recognises, head)):
            return name
    rows = [row for row in head if holds_exchange(row) or isinstance(row, list)]
    if sum(map(is_message, head)) > max(len(rows), 1):
        return LogFormat.MESSAGES
    if rows:
        return LogFormat.RESPONSES if _is_chained(rows) else LogFormat.TURNS
    return None


def new_reader(name: LogFormat, skipped: Counter[str]) -> LogReader:
    """A reader for one file. It counts in `skipped` what it passes over, by kind."""
    return _READERS.get(name, RowReader)(skipped)


def _is_chained(rows: Sequence[object]) -> bool:
    """Whether one request goes on from another's response, by `previous_response_id`."""
    answered = set()
    for row in rows:
        with suppress(FormatError):
            exchange = read_row(row)
            if exchange.previous_response_id in answered:
                return True
            answered |= {exchange.response_id} - {""}
    return False
