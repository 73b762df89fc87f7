"""One turn as a reviewer needs it: the faulty span, the calls that matter, what the user saw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from trueloom.console.rendering import SUSPICIOUS
from trueloom.gate.detector.signals import in_words
from trueloom.retry.v1.ledger_pb2 import Turn
from trueloom.type.v1 import assessment_pb2, ticket_pb2, tool_pb2

_MOST_HINTS = 4
_LAST_SHOWN = 4
_FEWEST_FOLDED = 4
_TROUBLE = (tool_pb2.TOOL_OUTCOME_FAILED, tool_pb2.TOOL_OUTCOME_UNKNOWN)
_GAVE_NO_ANSWER = (ticket_pb2.TICKET_STATE_FAILED, ticket_pb2.TICKET_STATE_EXPIRED)

Numbered = tuple[int, tool_pb2.ToolCall]


@dataclass(frozen=True, slots=True)
class Seen:
    """One thing that happened on the user's screen, with its text if it had any."""

    what: str
    text: str = ""


@dataclass(frozen=True, slots=True)
class TurnView:
    turn: Turn
    sequel: "TurnView | None" = None
    """The retry or the next attempt."""
    ticket_state: int = ticket_pb2.TICKET_STATE_UNSPECIFIED

    @property
    def has_text(self) -> bool:
        return bool(self.turn.user_message or self.turn.reply)

    def marked_reply(self) -> Iterator[tuple[str, bool]]:
        """The reply in pieces, each with whether a finding covers it."""
        reply = self.turn.reply.encode()
        spans = [(f.start, f.end) for f in self.turn.assessment.findings if f.start < f.end]
        cuts = {0, len(reply), *(_whole_character(reply, at) for span in spans for at in span)}
        for start, end in pairwise(sorted(cuts)):
            yield reply[start:end].decode(), any(a < end <= b for a, b in spans)

    def hints(self) -> list[str]:
        """Why a turn that no check flagged is in the queue."""
        assessment = self.turn.assessment
        if assessment.findings or assessment.suspicion < SUSPICIOUS:
            return []
        # By name, the rules that fired or nearly did come before plain facts of the turn.
        return list(map(in_words, sorted(assessment.signals, reverse=True)[:_MOST_HINTS]))

    def call_runs(self) -> Iterator[tuple[bool, list[Numbered]]]:
        """The calls in runs, each with whether to fold it. The last calls and failures stay out."""
        activity = self.turn.activity
        calls = list(enumerate(activity.calls, activity.omitted_calls + 1))
        failures = [(number, call) for number, call in calls if call.outcome in _TROUBLE]
        shown = {number for number, _ in calls[-_LAST_SHOWN:] + failures[-_LAST_SHOWN:]}
        for is_shown, group in groupby(calls, lambda numbered: numbered[0] in shown):
            run = list(group)
            yield not is_shown and len(run) >= _FEWEST_FOLDED, run

    def seen(self, *, of_sequel: bool = False) -> Sequence[Seen]:
        turn, whose = self.turn, "second answer" if of_sequel else "reply"
        shadow = turn.mode == assessment_pb2.MODE_SHADOW
        if shadow or turn.action == assessment_pb2.ACTION_DELIVER:
            first = Seen(f"The whole {whose}", turn.reply)
            return [first, *(self.sequel.seen(of_sequel=True) if self.sequel else ())]
        reply = turn.reply.encode()
        shown = reply[: _whole_character(reply, turn.shown_bytes)].decode()
        if not turn.HasField("shown_bytes"):
            first = Seen(f"The {whose} was held back. How much had been shown was not recorded")
        elif turn.shown_bytes:
            first = Seen(f"The start of the {whose}. The rest was held back", shown)
        else:
            first = Seen(f"Nothing of the {whose}. It was held back")
        return [first, *self._seen_instead()]

    def _seen_instead(self) -> Sequence[Seen]:
        turn, state = self.turn, self.ticket_state
        if self.sequel and state not in _GAVE_NO_ANSWER:
            return self.sequel.seen(of_sequel=True)
        if state == ticket_pb2.TICKET_STATE_SUPERSEDED:
            return [Seen("No second answer: the conversation had moved on")]
        coached = turn.action == assessment_pb2.ACTION_COACH
        if coached or (state and state not in _GAVE_NO_ANSWER):
            return [Seen("No second answer has been reported")]
        if turn.fallback:
            return [Seen("The fallback, in its place", turn.fallback)]
        return [Seen("The whole reply after all, as no retry came", turn.reply)] if state else []


def _whole_character(text: bytes, at: int) -> int:
    """A caller's own finding may point anywhere, even into the middle of a character."""
    at = min(max(at, 0), len(text))
    while 0 < at < len(text) and text[at] & 0xC0 == 0x80:
        at -= 1
    return at
