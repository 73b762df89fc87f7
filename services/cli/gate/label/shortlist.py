"""Picks the turns most worth a judge's time, and keeps private ones from it."""

import hashlib
import heapq
import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from trueloom.cli.gate.cases import Case, finish_reason
from trueloom.cli.gate.local import LocalGate
from trueloom.formats.logs.written import write_turn

_TOLD = ("system", "history", "user", "tools", "prior_tool_calls", "tool_calls", "reply")


@dataclass(frozen=True, slots=True)
class RankedTurn:
    case: Case
    key: str
    reply: str
    """Without its markers and scaffolding."""
    suspicion: float
    flagged: bool


def key_of(row: dict[str, object]) -> str:
    """The same for the same turn, wherever a log has it."""
    told = [row.get(name) for name in _TOLD]
    return hashlib.sha256(json.dumps(told).encode()).hexdigest()[:32]


class Shortlist:
    """Holds only the turns that it picks, however long the log."""

    def __init__(self, judged: Collection[str]) -> None:
        self.private = self.judged_before = 0
        self._judged = judged
        self._seen: set[str] = set()
        self._private_since: dict[str, datetime | None] = {}
        self._private_turns: set[int] = set()

    def most_suspicious(self, cases: Iterable[Case], count: int) -> list[RankedTurn]:
        best = heapq.nlargest(count, self._ranked(cases), lambda c: (c.suspicion, c.flagged))
        # A log may list its newest turn first.
        fit = [ranked for ranked in best if not self._is_dated_later(ranked.case)]
        self.private += len(best) - len(fit)
        return fit

    def _ranked(self, cases: Iterable[Case]) -> Iterator[RankedTurn]:
        gate = LocalGate()
        for case in cases:
            is_private = self._note_privacy(case)
            if case.repeated or finish_reason(case.turn).interrupted:
                continue
            if is_private:
                self.private += 1
            elif (key := key_of(write_turn(case.turn, case.tools))) not in self._seen:
                self._seen.add(key)
                if key in self._judged:
                    self.judged_before += 1
                    continue
                result = gate.check(case)
                yield RankedTurn(case, key, result.reply, result.suspicion, bool(result.findings))

    def _note_privacy(self, case: Case) -> bool:
        """Whether this turn or one before it is private. A later reply may quote that one."""
        turn = case.turn
        # A row that repeats a private turn goes on from it, whatever it calls its conversation.
        if case.private or turn.fingerprint in self._private_turns:
            times = filter(None, (turn.time, self._private_since.get(case.thread)))
            self._private_since[case.thread] = min(times, default=None)
            if turn.fingerprint:
                self._private_turns.add(turn.fingerprint)
        return case.thread in self._private_since

    def _is_dated_later(self, case: Case) -> bool:
        since, time = self._private_since.get(case.thread), case.turn.time
        return bool(since and time and time >= since)
