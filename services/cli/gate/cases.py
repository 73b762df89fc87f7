"""Reads the rows of `gate check`: a turn written out, or a logged conversation."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from trueloom.cli.failures import BadRow
from trueloom.cli.files import TextFile, read_file
from trueloom.cli.rows import Row, scan_rows, warn_of_unknown_fields
from trueloom.formats.entries import read_call
from trueloom.formats.messages import (
    LoggedTurn,
    Step,
    is_message,
    logged_messages,
    logged_request,
    read_turns,
)
from trueloom.formats.tools import FormatError, Tool, read_tool, read_tools
from trueloom.gate import FinishReason, Mode
from trueloom.gate.stream.characters import whole_characters

T = TypeVar("T")

_FIELDS = (
    *("id", "user", "reply", "deltas", "tools", "tool_calls", "prior_tool_calls"),
    *("mode", "conversation", "model", "private"),
    *("history", "prior_tool_calls_unknown", "label", "labelled_by", "group", "signals"),
    *("messages", "system", "functions", "input", "output", "choices"),
    *("request", "response", "body"),
)


@dataclass(frozen=True, slots=True)
class Case:
    """One turn to check, and what its row says about it."""

    row: Row
    id: object
    place: str
    turn: LoggedTurn
    tools: tuple[Tool, ...]
    mode: Mode | None
    conversation: str
    model: str
    private: bool
    label: str = ""
    labelled_by: str = ""
    group: str = ""
    signals: Mapping[str, float] = field(default_factory=dict)


def read_cases(paths: Iterable[str | Path]) -> Iterator[Case]:
    """Each finished turn of the files, once. The first row that cannot be read is raised."""
    for path in paths:
        for row in scan_cases(read_file(path)):
            if isinstance(row, BadRow):
                raise row
            yield from (case for case in read_row(row) if not case.turn.unfinished)


def scan_cases(file: TextFile) -> list[Row | BadRow]:
    """The file's rows. A bare list of messages is one row, as is a file of one message a line."""
    rows = scan_rows(file, is_one_row=lambda items: any(map(_is_lone_message, items)))
    values = [row.value for row in rows if isinstance(row, Row)]
    if len(values) == len(rows) > 1 and all(map(_is_lone_message, values)):
        return [Row(file.name, 1, values)]
    warn_of_unknown_fields(rows, _FIELDS)
    return rows


def read_row(row: Row) -> list[Case]:
    if isinstance(row.value, list):
        row = Row(row.source, row.line, {"messages": row.value})
    # Only a delta may hold half a character: the next one can complete it.
    fields = _whole({name: value for name, value in row.fields.items() if name != "deltas"})
    request = logged_request(fields)
    try:
        written = "deltas" in row.fields or ("reply" in fields and "messages" not in request)
        turns = [_written_turn(row, fields)] if written else _logged_turns(fields)
        offered = request.get("tools") or request.get("functions") or fields.get("tools")
        tools = _tools_called(turns[-1]) if offered is None and not written else _tools(offered)
    except FormatError as error:
        raise row.bad(str(error)) from None
    return [
        Case(
            row=row,
            id=row.fields.get("id", row.line),
            place=_place(row, number if len(turns) > 1 else None),
            turn=turn,
            tools=tools,
            mode=_mode(row),
            conversation=row.text("conversation"),
            model=row.text("model") or str(request.get("model") or ""),
            private=row.flag("private"),
            label=row.text("label").strip() if number == len(turns) else "",
            labelled_by=row.text("labelled_by"),
            group=row.text("group"),
            signals=_signals(row) if number == len(turns) else {},
        )
        for number, turn in enumerate(turns, 1)
    ]


def _place(row: Row, turn_number: int | None) -> str:
    if row.source == "--reply":
        return ""
    named = f" ({row.fields['id']})" if "id" in row.fields else ""
    return f"{row.source}:{row.line}{named}{f', turn {turn_number}' if turn_number else ''}"


def _signals(row: Row) -> dict[str, float]:
    signals = row.fields.get("signals", {})
    if not isinstance(signals, Mapping) or not all(
        isinstance(value, int | float) for value in signals.values()
    ):
        raise row.bad('"signals" must map names to numbers')
    return {name: float(value) for name, value in signals.items()}


def finish_reason(turn: LoggedTurn) -> FinishReason:
    if turn.refused:
        return FinishReason.REFUSAL
    return FinishReason.AWAITING_APPROVAL if turn.unfinished else FinishReason.STOP


def _written_turn(row: Row, fields: Mapping[str, Any]) -> LoggedTurn:
    deltas = row.fields["deltas"] if "deltas" in row.fields else [row.text("reply")]
    if not isinstance(deltas, list) or not all(isinstance(d, str | None) for d in deltas):
        raise FormatError('"deltas" must be a list of texts')
    # A provider's chunks without text are logged as null.
    reply = Step(tuple(filter(None, deltas)))
    steps = (Step(calls=_each(fields, "tool_calls", read_call)), reply)
    return LoggedTurn(
        row.text("user"),
        steps,
        _each(fields, "prior_tool_calls", read_call),
        system=row.text("system"),
        history=_each(fields, "history", _earlier_message),
        prior_calls_unknown=row.flag("prior_tool_calls_unknown"),
    )


def _earlier_message(message: object) -> tuple[str, str]:
    match message:
        case {"role": str(role), "text": str(text)} | {"role": str(role), "content": str(text)}:
            return role.strip().lower(), text
    raise FormatError('a message needs a "role" and a "text"')


def _logged_turns(fields: Mapping[str, Any]) -> list[LoggedTurn]:
    messages = logged_messages(fields)
    if messages is None:
        raise FormatError('a row needs "reply", "deltas" or "messages"')
    if turns := read_turns(messages):
        return turns
    raise FormatError("the messages hold no reply from the assistant")


def _each(fields: Mapping[str, Any], name: str, read: Callable[[object], T]) -> tuple[T, ...]:
    values = fields.get(name, [])
    if not isinstance(values, list):
        raise FormatError(f'"{name}" must be a list')
    try:
        return tuple(map(read, values))
    except FormatError as error:
        raise FormatError(f'in "{name}", {error}') from None


def _tools(offered: object) -> tuple[Tool, ...]:
    if isinstance(offered, Mapping):
        return tuple(read_tools(offered))
    return _each({"tools": [] if offered is None else offered}, "tools", read_tool)


def _tools_called(turn: LoggedTurn) -> tuple[Tool, ...]:
    """For a log that leaves its tools out: those that were called were on offer."""
    calls = (*turn.prior_calls, *(call for step in turn.steps for call in step.calls))
    return tuple(Tool(name) for name in dict.fromkeys(call.name for call in calls))


def _mode(row: Row) -> Mode | None:
    name = row.text("mode").strip().lower()
    if name and name not in list(Mode):
        raise row.bad(f'"mode" must be one of {", ".join(Mode)}, not {name!r}')
    return Mode(name) if name else None


def _is_lone_message(value: Any) -> bool:
    return is_message(value) and not {"reply", "deltas", "messages"} & value.keys()


def _whole(fields: Mapping[str, Any]) -> dict[str, Any]:
    mended: dict[str, Any] = json.loads(whole_characters(json.dumps(fields, ensure_ascii=False)))
    return mended
