"""Decides when cleaned text may be shown. It always lets go of a prefix of what it was given."""

from collections.abc import Callable
from enum import Enum, auto

from trueloom.gate.stream.guard import Guard
from trueloom.gate.stream.modes import ReleasePoint
from trueloom.gate.stream.sentinel import Sentinel
from trueloom.gate.turn import Shape


class Flow(Enum):
    """Whether text is being kept from the user, and for what."""

    OPEN = auto()
    AWAITING_SHAPE = auto()
    HELD = auto()


class Outlet:
    """Text passes the step's sentinel, then in guarded mode the guard."""

    def __init__(
        self, release: ReleasePoint, trips: Callable[[str, Shape | None, bool], bool]
    ) -> None:
        self.withheld = 0
        """How many characters, at the end of the reply, have not been let go."""
        self._release = release
        self._trips = trips
        self._sentinel = self.last_sentinel = Sentinel()
        """The sentinel of the last step that had a marker or any text."""
        self._guard = Guard() if release is ReleasePoint.SENTENCE_CHECKED else None

    @property
    def transparent(self) -> bool:
        """Whether more text would be let go as it is, and so need not be given."""
        streams = self._release in (ReleasePoint.SHAPE_TRUSTED, ReleasePoint.AT_ONCE)
        return streams and self._sentinel.transparent

    @property
    def flow(self) -> Flow:
        if self._release is ReleasePoint.AT_ONCE:
            return Flow.OPEN
        tripped = self._guard is not None and self._guard.tripped
        if self._release is ReleasePoint.VERDICT or self._sentinel.held or tripped:
            return Flow.HELD
        return Flow.AWAITING_SHAPE if self._sentinel.awaiting_shape else Flow.OPEN

    def marker(self, shape: Shape | None) -> None:
        self.last_sentinel = self._sentinel
        self._sentinel.marker(shape)

    def text(self, text: str) -> str:
        self.last_sentinel = self._sentinel
        passed = self._sentinel.text(text)
        if self._release is ReleasePoint.AT_ONCE:
            return text
        self.withheld += len(text)
        return self._onward(passed)

    def fail_open(self) -> str:
        return self._onward(self._sentinel.fail_open())

    def end_step(self) -> str:
        released = self._onward(self._sentinel.flush())
        self._sentinel = Sentinel()
        if self._guard:
            self._guard.end_step()
        return released + self.reconsider()

    def reconsider(self) -> str:
        """The evidence has changed, so a sentence that tripped a check may stand now."""
        return self._let_go(self._guard.reconsider(self._judge)) if self._guard else ""

    def may_suppress(self, *, fault_is_unshown: bool) -> bool:
        """Whether what is withheld at the end should be dropped for a retry."""
        if self._guard and (self._guard.tripped or fault_is_unshown):
            return True
        return self._sentinel.holds_text

    def _onward(self, text: str) -> str:
        if not text or self._release in (ReleasePoint.AT_ONCE, ReleasePoint.VERDICT):
            return ""
        return self._let_go(self._guard.feed(text, self._judge) if self._guard else text)

    def _judge(self, sentence: str, step_over: bool) -> bool:
        return self._trips(sentence, self.last_sentinel.shape, step_over)

    def _let_go(self, text: str) -> str:
        self.withheld -= len(text)
        return text
