"""What a reader hands over."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from trueloom.formats.tools import Tool
from trueloom.formats.turns import LoggedTurn


@dataclass(frozen=True, slots=True)
class FoundTurn:
    turn: LoggedTurn
    tools: tuple[Tool, ...]
    line: int
    id: str = ""
    conversation: str = ""
    """The log's own name for the conversation, if it has one."""
    thread: int = 0
    """The same for the turns of one conversation in one file, named or not."""
    repeated: bool = False
    """An earlier row held this turn too, as each request holds the turns before it."""
    has_own_row: bool = False
    """Its row is a team's own, and may say more of it, such as its `mode` or its `label`."""


class LogReader(Protocol):
    """Reads one file. Each list is one row of results, and its last turn is the row's own."""

    def read(self, value: object, line: int) -> Iterator[list[FoundTurn]]: ...

    def end(self) -> Iterator[list[FoundTurn]]: ...


def tools_called(turn: LoggedTurn) -> tuple[Tool, ...]:
    """For a log that leaves its tools out: those that were called were on offer."""
    return tuple(map(Tool, dict.fromkeys(call.name for call in (*turn.prior_calls, *turn.calls))))
