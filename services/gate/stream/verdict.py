"""What a gate concludes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from trueloom.formats.tools import ToolCall
from trueloom.gate.stream.scaffolding import Scaffolding
from trueloom.gate.turn import Finding, Shape


class FinishReason(StrEnum):
    """Why the model stopped. Only a stop or a length is ever retried."""

    STOP = "stop"
    LENGTH = "length"
    REFUSAL = "refusal"
    CONTENT_FILTER = "content_filter"
    AWAITING_APPROVAL = "awaiting_approval"
    CANCELLED = "cancelled"
    ERROR = "error"

    @property
    def interrupted(self) -> bool:
        return self not in (FinishReason.STOP, FinishReason.LENGTH)


class Action(StrEnum):
    """What becomes of a reply."""

    DELIVER = "deliver"
    SUPPRESS = "suppress"
    COACH = "coach"


class Unchecked(StrEnum):
    """Why part of a reply was not checked."""

    LANGUAGE = "language"
    TOO_LONG = "too_long"
    CHECK_FAILED = "check_failed"
    EARLIER_CALLS = "earlier_calls"


class NoRetry(StrEnum):
    """The reasons for no retry that the gate can tell by itself."""

    NO_FAULT = "no_fault"
    INTERRUPTED = "interrupted"
    SHADOW = "shadow"
    COACHING = "coaching"


@dataclass(frozen=True, slots=True)
class Assessment:
    """What the gate found in one reply."""

    shape: Shape | None
    findings: tuple[Finding, ...]
    unchecked: tuple[Unchecked, ...]
    sentinel_followed: bool
    finish_reason: FinishReason
    writes: tuple[ToolCall, ...]
    failed_checks: tuple[str, ...]
    """The slugs of the checks that raised an error."""
    suspicion: float = 0.0
    """How likely the detector finds it that the reply is at fault, from 0 to 1."""
    signals: Mapping[str, float] = field(default_factory=dict, hash=False)
    """What the detector saw, by name. They hold no text of the turn."""
    failed_writes: tuple[str, ...] = ()
    """The names of the tools whose writes failed."""

    @property
    def faults(self) -> tuple[Finding, ...]:
        """The findings that ask for a retry."""
        return tuple(finding for finding in self.findings if finding.retries)

    @property
    def score(self) -> float:
        """From 1 down to 0. Each kind of fault costs 0.6, and each kind that only records 0.2."""
        kinds = {(finding.slug, finding.retries) for finding in self.findings}
        return max(0, 10 - sum(6 if retries else 2 for _, retries in kinds)) / 10


@dataclass(frozen=True, slots=True)
class Report:
    """A finished reply that waits to hear whether it gets a retry."""

    text: str
    """Show this now. No answer can change it."""
    reply: str
    assessment: Assessment
    action: Action
    """What happens if a retry is granted. In shadow mode, what the previewed mode would do."""
    no_retry: NoRetry | None
    """None if a retry is wanted."""
    blocked: bool = False
    """The rest of the reply is withheld whatever the answer. In shadow mode, it would be."""
    fault_shown: bool = False
    """Text at fault is shown whatever the answer. In shadow mode, it would be."""
    fallback: str = ""
    """If blocked, the text that takes the reply's place when no retry does."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """What became of a reply."""

    text: str
    """The last text to show."""
    action: Action
    assessment: Assessment
    reply: str
    """The cleaned reply, shown or not. If blocked: what was shown of it, then the fallback."""
    scaffolding: tuple[Scaffolding, ...]
    shown_bytes: int
    coaching: str
    """With COACH, what to tell the model."""
    original: str = ""
    """If blocked, the model's whole cleaned reply, to which the findings' offsets refer."""
    fallback: str = ""
    """If blocked, the end of `reply`. With neither a retry nor COACH it is in `text`."""
    fault_shown: bool = False
    """The user was shown text at fault."""
