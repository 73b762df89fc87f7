"""Trueloom's own row: one turn, written out field by field."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any, TypeVar

from trueloom.formats.entries import read_call, read_flag
from trueloom.formats.logs.exchange import holds_exchange
from trueloom.formats.tools import FormatError, Tool, ToolCall, ToolOutcome
from trueloom.formats.turns import LoggedStep, LoggedTurn, mended_call
from trueloom.formats.values import Json, as_object, content_text, first, mended, moment, unpacked

T = TypeVar("T")

_MCP_HINTS = {
    "title": "title",
    "read_only": "readOnlyHint",
    "destructive": "destructiveHint",
    "idempotent": "idempotentHint",
    "open_world": "openWorldHint",
}


def fields_of(value: object) -> Json | None:
    """The fields of a row that is one turn. None for any other row."""
    row = {name.strip().lower(): v for name, v in as_object(value).items() if v is not None}
    is_request = "messages" in row or holds_exchange(unpacked(first(row, "request", "body")))
    is_turn = "deltas" in row or ("reply" in row and not is_request)
    return row if is_turn else None


def read_turn(row: Json) -> LoggedTurn:
    # Only a delta may hold half a character: the next one can complete it.
    deltas = row["deltas"] if "deltas" in row else [_text(row, "reply")]
    if not isinstance(deltas, list) or not all(isinstance(d, str | None) for d in deltas):
        raise FormatError('"deltas" must be a list of texts')
    # A provider's chunks without text are logged as null.
    reply = LoggedStep(tuple(filter(None, deltas)))
    return LoggedTurn(
        _text(row, "user"),
        (LoggedStep(calls=_each(row, "tool_calls", _call)), reply),
        _each(row, "prior_tool_calls", _call),
        system=mended(content_text(row.get("system"))),
        history=_each(row, "history", _earlier_message),
        prior_calls_unknown=bool(read_flag(row, "prior_tool_calls_unknown")),
        model=_text(row, "model"),
        time=moment(row.get("time")),
    )


def write_turn(turn: LoggedTurn, tools: Iterable[Tool]) -> dict[str, Any]:
    """A row has no steps, so the calls of every step come before all of the text."""
    said = ("".join(step.deltas) for step in turn.steps)
    row = {
        "model": turn.model,
        "system": turn.system,
        "history": [{"role": role, "text": text} for role, text in turn.history],
        "user": turn.user_message,
        "tools": list(map(write_tool, tools)),
        "prior_tool_calls": list(map(write_call, turn.prior_calls)),
        "prior_tool_calls_unknown": turn.prior_calls_unknown,
        "tool_calls": list(map(write_call, turn.calls)),
    }
    reply = mended("\n\n".join(filter(None, said)))
    return {name: value for name, value in row.items() if value} | {"reply": reply}


def write_tool(tool: Tool) -> dict[str, Any]:
    hints = {_MCP_HINTS[name]: hint for name, hint in asdict(tool.annotations).items()}
    definition = {
        "name": tool.name or "unnamed",
        "description": tool.description,
        "inputSchema": _schema(tool.input_schema),
        "annotations": {name: hint for name, hint in hints.items() if hint not in (None, "")},
    }
    return {name: value for name, value in definition.items() if value}


def write_call(call: ToolCall) -> dict[str, Any]:
    row: dict[str, Any] = {"name": call.name or "unnamed", "arguments": call.arguments}
    if call.outcome is not ToolOutcome.UNKNOWN:  # A row says that by having no result.
        row["result"] = call.result
    if call.outcome in (ToolOutcome.SUCCEEDED, ToolOutcome.FAILED):
        row["ok"] = call.outcome is ToolOutcome.SUCCEEDED
    if call.cut:
        row["cut"] = True
    return row


def _schema(text: str) -> object:
    """The gate takes any text as a schema, and a row may only hold an object."""
    try:
        schema = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return schema if isinstance(schema, dict) else None


def _text(row: Json, name: str) -> str:
    value = row.get(name, "")
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise FormatError(f'"{name}" must be text')
    return mended(str(value))


def _call(call: object) -> ToolCall:
    return mended_call(read_call(call))


def _earlier_message(message: object) -> tuple[str, str]:
    match message:
        case {"role": str(role), "text": text} | {"role": str(role), "content": text}:
            return mended(role.strip().lower()), mended(content_text(text))
    raise FormatError('a message needs a "role" and a "text"')


def _each(row: Json, name: str, read: Callable[[object], T]) -> tuple[T, ...]:
    values = row.get(name, [])
    if not isinstance(values, list):
        raise FormatError(f'"{name}" must be a list')
    try:
        return tuple(map(read, values))
    except FormatError as error:
        raise FormatError(f'in "{name}", {error}') from None
