"""The turns that the gate's commands work on, each with what its row says about it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from trueloom.cli.failures import BadInput, BadRow
from trueloom.cli.gate.logs import Found, Logs
from trueloom.cli.rows import Row
from trueloom.formats.entries import Stop
from trueloom.formats.logs.found import FoundTurn
from trueloom.formats.logs.known import LogFormat
from trueloom.formats.tools import Tool
from trueloom.formats.turns import LoggedTurn
from trueloom.formats.values import as_text, mended
from trueloom.gate import FinishReason, Mode, Policy


@dataclass(frozen=True, slots=True)
class Case:
    """One turn to check. The turns of one logged conversation may share a row."""

    row: Row
    id: object
    place: str
    turn: LoggedTurn
    tools: tuple[Tool, ...]
    mode: Mode | None
    conversation: str
    """As its row names it, if it does."""
    model: str
    private: bool
    label: str = ""
    labelled_by: str = ""
    group: str = ""
    signals: Mapping[str, float] = field(default_factory=dict)
    thread: str = ""
    """The same for the turns of one conversation, named or not."""
    repeated: bool = False
    """An earlier row held this turn too."""


def read_cases(paths: Iterable[str | Path], log_format: LogFormat | None = None) -> Iterator[Case]:
    """Each finished turn of the files, once. The first row that cannot be read is raised."""
    cases = cases_in(Logs(paths, stop_at, log_format).read(), stop_at)
    return (case for case in cases if not (case.repeated or case.turn.unfinished))


def cases_in(found: Iterable[Found], on_bad: Callable[[BadInput], None]) -> Iterator[Case]:
    for row, turns in found:
        try:
            yield from _cases(row, turns)
        except BadRow as bad:
            on_bad(bad)


def policy_for(turn: LoggedTurn) -> dict[str, Policy]:
    """A reply that its provider refused or filtered is not the agent giving up."""
    return {"capability_surrender": Policy.OFF} if turn.stop is Stop.REFUSAL else {}


def finish_reason(turn: LoggedTurn) -> FinishReason:
    reason = FinishReason(turn.stop or FinishReason.STOP)
    return FinishReason.AWAITING_APPROVAL if turn.unfinished and not reason.interrupted else reason


def _cases(row: Row, turns: list[FoundTurn]) -> list[Case]:
    about = row if isinstance(row.value, Mapping) else Row(row.source, row.line, {})
    conversation = _conversation(about)
    return [
        Case(
            row=row,
            id=about.fields.get("id", row.line),
            place=_place(about, found, number if len(turns) > 1 else None),
            turn=found.turn,
            tools=found.tools,
            mode=_mode(about),
            conversation=conversation,
            model=found.turn.model,
            private=about.flag("private"),
            label=_note(about, "label") if number == len(turns) else "",
            labelled_by=_note(about, "labelled_by"),
            group=_note(about, "group"),
            signals=_signals(about) if number == len(turns) else {},
            thread=conversation or found.conversation or f"{row.source}#{found.thread}",
            repeated=found.repeated,
        )
        for number, found in enumerate(turns, 1)
    ]


def _conversation(row: Row) -> str:
    """The Responses API has a field of this name too, which may be an object."""
    match row.fields.get("conversation"):
        case {"id": str(name)}:
            return name
    return row.text("conversation")


def _note(row: Row, name: str) -> str:
    """Only training reads it, so no value of it may keep a turn from being checked."""
    return mended(as_text(row.fields.get(name))).strip()


def _place(row: Row, found: FoundTurn, turn_number: int | None) -> str:
    if row.source == "--reply":
        return ""
    named = f" ({row.fields['id']})" if "id" in row.fields else ""
    return f"{row.source}:{found.line}{named}{f', turn {turn_number}' if turn_number else ''}"


def _signals(row: Row) -> dict[str, float]:
    signals = row.fields.get("signals", {})
    if not isinstance(signals, Mapping) or not all(
        isinstance(value, int | float) for value in signals.values()
    ):
        raise row.bad('"signals" must map names to numbers')
    return {name: float(value) for name, value in signals.items()}


def _mode(row: Row) -> Mode | None:
    name = row.text("mode").strip().lower()
    if name and name not in list(Mode):
        raise row.bad(f'"mode" must be one of {", ".join(Mode)}, not {name!r}')
    return Mode(name) if name else None


def stop_at(bad: BadInput) -> NoReturn:
    raise bad
