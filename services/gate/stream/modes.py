"""The four modes, as rows of one table."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto


class Mode(StrEnum):
    """When the gate releases text, and how it answers a fault."""

    LIVE = "live"
    GUARDED = "guarded"
    BUFFERED = "buffered"
    SHADOW = "shadow"


class ReleasePoint(Enum):
    AT_ONCE = auto()
    SHAPE_TRUSTED = auto()
    SENTENCE_CHECKED = auto()
    VERDICT = auto()


@dataclass(frozen=True, slots=True)
class ModeRule:
    release: ReleasePoint
    coached_attempts: int
    """A fault in one of the first this many attempts is answered with coaching."""
    suppresses: bool
    retries: bool


RULES = {
    Mode.LIVE: ModeRule(ReleasePoint.SHAPE_TRUSTED, 0, suppresses=True, retries=True),
    Mode.GUARDED: ModeRule(ReleasePoint.SENTENCE_CHECKED, 0, suppresses=True, retries=True),
    Mode.BUFFERED: ModeRule(ReleasePoint.VERDICT, 2, suppresses=False, retries=True),
    Mode.SHADOW: ModeRule(ReleasePoint.AT_ONCE, 0, suppresses=False, retries=False),
}
