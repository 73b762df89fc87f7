"""Gathers entries into turns: what the agent did between one message from the user and the next.

A turn carries a bounded part of the past, so a long conversation costs no more a turn than a short
one. The bounds lie above what the checks read, so they still see that there was more.
"""

from copy import copy
from dataclasses import dataclass, field, fields, replace
from datetime import datetime

from trueloom.formats import entries
from trueloom.formats.entries import Entry, Returned, Stamped, Stop
from trueloom.formats.tools import ToolCall, ToolOutcome
from trueloom.formats.values import mended

EARLIER_CALLS = 160
EARLIER_MESSAGES = 80


@dataclass(frozen=True, slots=True)
class LoggedStep:
    """Some text, and the calls that followed it."""

    deltas: tuple[str, ...] = ()
    calls: tuple[ToolCall, ...] = ()


@dataclass(frozen=True, slots=True)
class LoggedTurn:
    user_message: str
    steps: tuple[LoggedStep, ...]
    prior_calls: tuple[ToolCall, ...] = ()
    """The newest earlier calls, after the last call of each tool from before those."""
    stop: Stop | None = None
    system: str = ""
    history: tuple[tuple[str, str], ...] = ()
    prior_calls_unknown: bool = False
    model: str = ""
    time: datetime | None = None
    fingerprint: int = field(default=0, compare=False)
    """The same for the same turn after the same past, within one process."""

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        return tuple(call for step in self.steps for call in step.calls)

    @property
    def unfinished(self) -> bool:
        """Whether it ends on a call, as each request of a tool loop does but the last."""
        return bool(self.steps[-1].calls)


@dataclass(slots=True)
class _OpenTurn:
    said: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    steps: list[tuple[tuple[str, ...], int]] = field(default_factory=list)
    """Each step's text, and how many calls came before it."""
    unanswered: list[int] = field(default_factory=list)
    stop: Stop | None = None
    stamp: Stamped = field(default_factory=Stamped)
    calls_missing: bool = False

    @property
    def ends_on_text(self) -> bool:
        return bool(self.steps) and self.steps[-1][1] == len(self.calls)


class TurnBuilder:
    def __init__(self) -> None:
        self._open = _OpenTurn()
        self._system = ""
        self._stamp = Stamped()
        self._prior: tuple[ToolCall, ...] = ()
        self._history: tuple[tuple[str, str], ...] = ()
        self._calls_missing = False
        self._fingerprint = 0

    def fork(self) -> "TurnBuilder":
        """A builder that goes on from here, and leaves this one as it is."""
        other = copy(self)
        other._open = _OpenTurn(*(copy(getattr(self._open, f.name)) for f in fields(_OpenTurn)))
        return other

    def add(self, entry: Entry) -> LoggedTurn | None:
        """Gives the turn that this entry ends, if it ends one."""
        match entry:
            case entries.Said(text):
                ended = self._close() if self._open.steps else None
                self._open.said.append(mended(text))
                return ended
            case entries.Wrote("") if self._open.ends_on_text:
                pass  # A stream's empty last chunk, logged as a message of its own.
            case entries.Wrote(text):
                self._open.steps.append(((mended(text),), len(self._open.calls)))
                self._open.stop, self._open.stamp = None, self._stamp
            case entries.Called(call):
                self._add_call(mended_call(call))
            case entries.Returned():
                self._add_result(entry)
            case entries.Stopped(why):
                self._open.stop = why
            case _:
                self._add_context(entry)
        return None

    def current(self) -> LoggedTurn | None:
        """The turn under way, if the agent has written or called anything in it."""
        turn = self._open
        if not turn.steps:
            return None
        ends = [*(start for _, start in turn.steps[1:]), len(turn.calls)]
        spans = zip(turn.steps, ends, strict=True)
        said, notes = "\n\n".join(turn.said), "\n\n".join(turn.notes)
        wrote = "".join(text for deltas, _ in turn.steps for text in deltas)
        return LoggedTurn(
            user_message=said,
            steps=tuple(
                LoggedStep(text, tuple(turn.calls[start:end])) for (text, start), end in spans
            ),
            prior_calls=self._prior,
            stop=turn.stop,
            system=self._system,
            history=(*self._history, ("user", notes)) if notes else self._history,
            prior_calls_unknown=self._calls_missing or turn.calls_missing,
            model=mended(turn.stamp.model),
            time=turn.stamp.time,
            fingerprint=hash((self._fingerprint, said, wrote.strip(), *turn.calls)),
        )

    def _close(self) -> LoggedTurn | None:
        if turn := self.current():
            wrote = "\n\n".join(text for step in turn.steps for text in step.deltas)
            history = (*turn.history, ("user", turn.user_message), ("assistant", wrote))
            self._history = history[-EARLIER_MESSAGES:]
            calls = (*self._prior, *self._open.calls)
            older = {call.name: call for call in calls[:-EARLIER_CALLS]}
            self._prior = (*older.values(), *calls[-EARLIER_CALLS:])
            self._open, self._fingerprint = _OpenTurn(), turn.fingerprint
        return turn

    def _add_context(self, entry: Entry) -> None:
        at_start = not (self._history or self._open.steps)
        match entry:
            case entries.Instructed(text) if text in self._system:
                pass  # Each request of a chain repeats its instructions.
            case entries.Instructed(text) if at_start:
                self._system = f"{self._system}\n\n{mended(text)}".strip()
            case entries.Instructed(text) | entries.Noted(text, is_summary=False):
                self._open.notes.append(mended(text))
            case entries.Noted(text):
                self._open.notes.append(mended(text))
                self._calls_missing |= at_start
            case entries.Missing(this_turn_only):
                self._open.calls_missing = True
                self._calls_missing |= not this_turn_only
            case entries.Stamped(model, time):
                self._stamp = Stamped(model or self._stamp.model, time or self._stamp.time)

    def _add_call(self, call: ToolCall) -> None:
        turn = self._open
        if not turn.steps:
            turn.steps.append(((), 0))
        if call.outcome is ToolOutcome.UNKNOWN:
            turn.unanswered.append(len(turn.calls))
        turn.calls.append(call)
        turn.stamp = self._stamp

    def _add_result(self, result: Returned) -> None:
        """Matches by id, latest first. A result without one goes to the oldest call that fits."""
        calls, unanswered = self._open.calls, self._open.unanswered
        waiting = range(len(calls)) if result.is_update else unanswered
        for index in reversed(waiting) if result.call_id else waiting:
            if result.answers(calls[index]):
                calls[index] = _answered(calls[index], result)
                self._open.unanswered = [other for other in unanswered if other != index]
                return
        if any(result.call_id == call.id != "" for call in self._prior):
            self._prior = tuple(
                _answered(call, result) if call.id == result.call_id else call
                for call in self._prior
            )
        elif not (result.is_update or any(map(result.answers, calls))):
            # The log was trimmed, or begins in the middle of a turn.
            self._add_context(entries.Missing(this_turn_only=bool(self._history)))
            self._add_context(entries.Noted(result.result))


def mended_call(call: ToolCall) -> ToolCall:
    texts = (call.name, call.arguments, call.result, call.id)
    if all(map(str.isascii, texts)):
        return call
    name, arguments, result, call_id = map(mended, texts)
    return ToolCall(name, arguments, result, call.outcome, call.cut, call_id)


def _answered(call: ToolCall, result: Returned) -> ToolCall:
    return replace(call, result=mended(result.result), outcome=result.outcome)
