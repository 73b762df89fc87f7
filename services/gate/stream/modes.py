"""The modes, as rows of one table. Shadow runs one of the rows, and shows the text regardless."""

from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto


class Mode(StrEnum):
    """When the gate releases text, and how it answers a fault."""

    LIVE = "live"
    GUARDED = "guarded"
    BUFFERED = "buffered"
    SHADOW = "shadow"


class ReleasePoint(Enum):
    SHAPE_TRUSTED = auto()
    SENTENCE_UNBLOCKED = auto()
    SENTENCE_FAULTLESS = auto()
    VERDICT = auto()


@dataclass(frozen=True, slots=True)
class ModeRule:
    release: ReleasePoint
    coached_attempts: int = 0
    """A fault in one of the first this many attempts is answered with coaching."""
    shadow: bool = False
    may_block: bool = False


_RULES = {
    Mode.LIVE: ModeRule(ReleasePoint.SHAPE_TRUSTED),
    Mode.GUARDED: ModeRule(ReleasePoint.SENTENCE_FAULTLESS),
    Mode.BUFFERED: ModeRule(ReleasePoint.VERDICT, coached_attempts=2),
}


def rule_for(mode: Mode, preview: Mode, *, may_block: bool, withhold_all: bool) -> ModeRule:
    shadow = Mode(mode) is Mode.SHADOW
    rule = _RULES.get(Mode(preview) if shadow else mode, _RULES[Mode.LIVE])
    if withhold_all:
        rule = ModeRule(ReleasePoint.VERDICT)
    if may_block and rule.release is ReleasePoint.SHAPE_TRUSTED:
        rule = replace(rule, release=ReleasePoint.SENTENCE_UNBLOCKED)
    return replace(rule, shadow=shadow, may_block=may_block) if shadow or may_block else rule
