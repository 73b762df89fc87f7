"""Trueloom's own row: one turn, written out field by field."""

from collections.abc import Callable
from typing import TypeVar

from trueloom.formats.entries import read_call, read_flag
from trueloom.formats.tools import FormatError, ToolCall
from trueloom.formats.turns import LoggedTurn, Step, mended_call
from trueloom.formats.values import Json, as_object, mended, moment

T = TypeVar("T")


def fields_of(value: object) -> Json | None:
    """The fields of a row that is one turn. None for any other row."""
    row = {name.strip().lower(): v for name, v in as_object(value).items() if v is not None}
    is_turn = "deltas" in row or ("reply" in row and not {"messages", "request"} & row.keys())
    return row if is_turn else None


def read_turn(row: Json) -> LoggedTurn:
    # Only a delta may hold half a character: the next one can complete it.
    deltas = row["deltas"] if "deltas" in row else [_text(row, "reply")]
    if not isinstance(deltas, list) or not all(isinstance(d, str | None) for d in deltas):
        raise FormatError('"deltas" must be a list of texts')
    # A provider's chunks without text are logged as null.
    reply = Step(tuple(filter(None, deltas)))
    return LoggedTurn(
        _text(row, "user"),
        (Step(calls=_each(row, "tool_calls", _call)), reply),
        _each(row, "prior_tool_calls", _call),
        system=_text(row, "system"),
        history=_each(row, "history", _earlier_message),
        prior_calls_unknown=bool(read_flag(row, "prior_tool_calls_unknown")),
        model=_text(row, "model"),
        time=moment(row.get("time")),
    )


def _text(row: Json, name: str) -> str:
    value = row.get(name, "")
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise FormatError(f'"{name}" must be text')
    return mended(str(value))


def _call(call: object) -> ToolCall:
    return mended_call(read_call(call))


def _earlier_message(message: object) -> tuple[str, str]:
    match message:
        case {"role": str(role), "text": str(text)} | {"role": str(role), "content": str(text)}:
            return mended(role.strip().lower()), mended(text)
    raise FormatError('a message needs a "role" and a "text"')


def _each(row: Json, name: str, read: Callable[[object], T]) -> tuple[T, ...]:
    values = row.get(name, [])
    if not isinstance(values, list):
        raise FormatError(f'"{name}" must be a list')
    try:
        return tuple(map(read, values))
    except FormatError as error:
        raise FormatError(f'in "{name}", {error}') from None
