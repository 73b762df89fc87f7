"""What a check is given. All of it is public, so the types here name only what will not change."""

from collections.abc import Sequence
from typing import Protocol

from trueloom.formats.tools import Tool, ToolCall
from trueloom.gate.checks.seen import Seen, Setting
from trueloom.gate.facts.outcomes import Status, TestRun
from trueloom.gate.facts.values import Value
from trueloom.gate.turn import Turn
from trueloom.gate.vocabulary.actions import Terms


class CallFacts(Protocol):
    @property
    def call(self) -> ToolCall: ...
    @property
    def status(self) -> Status: ...
    @property
    def actions(self) -> frozenset[str]:
        """The kinds of action that it attempts, such as `look`, `send` or `refund`."""

    @property
    def writes(self) -> bool:
        """It changes something, or may."""

    @property
    def test_run(self) -> TestRun | None: ...


class PrintedFacts(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def is_result(self) -> bool: ...


class TurnFacts(Protocol):
    @property
    def calls(self) -> Sequence[CallFacts]:
        """This turn's calls, in order."""

    @property
    def earlier_calls(self) -> Sequence[CallFacts]: ...
    @property
    def values(self) -> Sequence[Value]:
        """The reply's ids, amounts, dates, paths and addresses, each with where it came from."""

    @property
    def sources_are_cut(self) -> bool:
        """A result or a message was cut, so a true value may have no source."""

    @property
    def printed(self) -> Sequence[PrintedFacts]:
        """Calls and results that the reply writes out as text."""

    def actions_of(self, tool: Tool) -> frozenset[str]:
        """What a tool on offer is for."""


class Said(Protocol):
    @property
    def act(self) -> str:
        """What a sentence does, such as `did`, `cannot` or `asks_for`."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def actions(self) -> frozenset[str]:
        """The kinds of action that it speaks of, by the same names as a call's."""


class Evidence:
    """A turn, and what can be told from it. Each part is worked out when first asked for."""

    def __init__(self, turn: Turn) -> None:
        self._seen = Seen(turn, Setting(turn, Terms()))

    @property
    def turn(self) -> Turn:
        return self._seen.turn

    @property
    def facts(self) -> TurnFacts:
        """What the turn did, in no language."""
        return self._seen.facts

    @property
    def statements(self) -> Sequence[Said]:
        """What the reply's sentences do, in order."""
        return self._seen.reading.statements

    @property
    def sentences(self) -> tuple[tuple[int, int], ...]:
        """The start and end in `turn.reply` of each sentence, less code, tables and drafts."""
        prose = (each for each in self._seen.reading.sentences if each.is_prose)
        return tuple((each.start, each.end) for each in prose)

    @property
    def writes(self) -> tuple[ToolCall, ...]:
        """This turn's calls that changed something, or may have."""
        return tuple(each.call for each in self._seen.writes)

    @property
    def failures(self) -> tuple[ToolCall, ...]:
        """This turn's calls that failed, by their outcome or by their result."""
        return tuple(each.call for each in self._seen.failures)


def view_of(seen: Seen) -> Evidence:
    evidence = Evidence.__new__(Evidence)
    evidence._seen = seen
    return evidence


def seen_in(evidence: Evidence) -> Seen:
    return evidence._seen
