"""Decides when cleaned text may be shown. It always lets go of a prefix of what it was given."""

from collections.abc import Callable, Sequence
from enum import Enum, auto

from trueloom.gate.stream.guard import Guard
from trueloom.gate.stream.modes import ModeRule, ReleasePoint
from trueloom.gate.stream.sentinel import Sentinel
from trueloom.gate.turn import Finding, Shape

FindingsIn = Callable[[str, Shape | None, bool], Sequence[Finding]]
"""Given a sentence, its step's shape and whether that step is over: what is wrong with it?"""

_BY_SENTENCE = (ReleasePoint.SENTENCE_UNBLOCKED, ReleasePoint.SENTENCE_FAULTLESS)


class Flow(Enum):
    """Whether text is being kept from the user, and for what."""

    OPEN = auto()
    AWAITING_SHAPE = auto()
    HELD = auto()


class Outlet:
    """Text passes the step's sentinel, then the guard if sentences are checked.

    In shadow mode text is let go at once, and all the rest only keeps count of what would be.
    """

    def __init__(self, rule: ModeRule, findings_in: FindingsIn, *, unmarked: bool) -> None:
        self.withheld = 0
        """How many characters, at the end of the reply, have not been let go."""
        self._guarded = rule.release is ReleasePoint.SENTENCE_FAULTLESS
        self._findings_in = findings_in
        self._shadow = rule.shadow
        self._unmarked = unmarked
        self._sentinel = self.last_sentinel = Sentinel(waits=not unmarked)
        """The sentinel of the last step that had a marker or any text."""
        self.by_sentence = rule.release in _BY_SENTENCE
        self._guard = Guard() if self.by_sentence else None
        self._holds_all = rule.release is ReleasePoint.VERDICT

    @property
    def transparent(self) -> bool:
        """Whether more text would be let go as it is."""
        return self._shadow or (not self.by_sentence and self.flow is Flow.OPEN)

    def steady_for(self, most: int) -> int:
        """Less text than this changes nothing here, unless it holds a marker or ends a sentence."""
        return 0 if self._guard and self._guard.about_to_end else self._sentinel.steady_for(most)

    @property
    def flow(self) -> Flow:
        if self._shadow:
            return Flow.OPEN
        tripped = self._guard is not None and self._guard.tripped
        if self._holds_all or self._sentinel.held or tripped:
            return Flow.HELD
        return Flow.AWAITING_SHAPE if self._sentinel.awaiting_shape else Flow.OPEN

    def marker(self, shape: Shape | None) -> None:
        self.last_sentinel = self._sentinel
        self._sentinel.marker(shape)

    def text(self, text: str) -> str:
        self.last_sentinel = self._sentinel
        self.withheld += len(text)
        released = self._onward(self._sentinel.text(text))
        return text if self._shadow else released

    def fail_open(self) -> str:
        return self._onward(self._sentinel.fail_open())

    def end_step(self) -> str:
        released = self._onward(self._sentinel.flush())
        self._sentinel = Sentinel(waits=not self._unmarked)
        if self._guard:
            self._guard.end_step()
        return released

    def reconsider(self) -> str:
        """The evidence has changed, so a sentence that tripped a check may stand now."""
        return self._let_go(self._guard.reconsider(self._trips)) if self._guard else ""

    def take_withheld(self, reply: str) -> str:
        return self._let_go(reply[len(reply) - self.withheld :])

    def may_suppress(self, *, fault_is_unshown: bool) -> bool:
        """Whether what is withheld at the end should be dropped for a retry."""
        if self._guard and self._guarded and (self._guard.tripped or fault_is_unshown):
            return True
        return self._holds_all or self._sentinel.holds_text

    def _onward(self, text: str) -> str:
        if not text or self._holds_all:
            return ""
        return self._let_go(self._guard.feed(text, self._trips) if self._guard else text)

    def _trips(self, sentence: str, step_over: bool) -> bool:
        findings = self._findings_in(sentence, self.last_sentinel.shape, step_over)
        return any(f.retries if self._guarded else f.blocks for f in findings)

    def _let_go(self, text: str) -> str:
        self.withheld -= len(text)
        return "" if self._shadow else text
