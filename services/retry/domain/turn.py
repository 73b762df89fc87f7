"""A turn as the ledger knows it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from trueloom.formats.activity import Activity
from trueloom.retry.domain.experience import Lesson
from trueloom.retry.domain.tasks import GENERAL, task_of
from trueloom.runtime.context import Origin


class Shape(StrEnum):
    RESULT = "result"
    REPORT = "report"
    QUESTION = "question"
    BLOCKED = "blocked"
    PROPOSAL = "proposal"
    CHAT = "chat"


class Unchecked(StrEnum):
    LANGUAGE = "language"
    TOO_LONG = "too_long"
    CHECK_FAILED = "check_failed"
    EARLIER_CALLS = "earlier_calls"


class Mode(StrEnum):
    LIVE = "live"
    GUARDED = "guarded"
    BUFFERED = "buffered"
    SHADOW = "shadow"


class Action(StrEnum):
    DELIVER = "deliver"
    SUPPRESS = "suppress"
    COACH = "coach"


class Finish(StrEnum):
    STOP = "stop"
    LENGTH = "length"
    REFUSAL = "refusal"
    CONTENT_FILTER = "content_filter"
    AWAITING_APPROVAL = "awaiting_approval"
    CANCELLED = "cancelled"
    ERROR = "error"


class Reason(StrEnum):
    """Whether a retry was granted, or why not."""

    SCHEDULED = "scheduled"
    NO_FAULT = "no_fault"
    CAPPED = "capped"
    DISABLED = "disabled"
    NOT_HUMAN = "not_human"
    SIDE_EFFECTS = "side_effects"
    NO_PRIVATE_MODEL = "no_private_model"
    INTERRUPTED = "interrupted"
    SHADOW = "shadow"
    COACHING = "coaching"
    SUPERSEDED = "superseded"
    ALREADY_RETRIED = "already_retried"
    ERASED = "erased"


class Outcome(StrEnum):
    CLEAN = "clean"
    FAULTY = "faulty"
    # No fault was found, but the reply was cut short or not all of it was checked.
    UNKNOWN = "unknown"


class Fate(StrEnum):
    """What the user got of a faulty reply."""

    WITHHELD = "withheld"
    MENDED = "mended"
    SHOWN = "shown"


class Review(StrEnum):
    """What a person made of the gate's verdict."""

    RIGHT = "right"
    FALSE_ALARM = "false_alarm"
    MISSED_FAULT = "missed_fault"


@dataclass(frozen=True, slots=True)
class Finding:
    slug: str
    retries: bool
    start: int = 0
    end: int = 0
    evidence: str = ""
    coaching: str = ""
    correct: bool | None = None


@dataclass(frozen=True, slots=True)
class Write:
    """A tool call that changed something, or may have."""

    id: str
    name: str
    succeeded: bool
    arguments: str = ""


@dataclass(frozen=True, slots=True)
class Turn:
    conversation_id: str
    turn_id: str
    attempt: int = 1
    actor_id: str = ""
    origin: Origin = Origin.HUMAN
    private: bool = False
    model: str = ""
    task: str = ""
    mode: Mode = Mode.LIVE
    action: Action = Action.DELIVER
    shape: Shape | None = None
    score: float = 1.0
    sentinel_followed: bool = False
    finish: Finish = Finish.STOP
    unchecked: tuple[Unchecked, ...] = ()
    findings: tuple[Finding, ...] = ()
    writes: tuple[Write, ...] = ()
    user_message: str | None = None
    reply: str | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    traceparent: str = ""
    suspicion: float = 0.0
    shown_bytes: int | None = None
    activity: Activity | None = None
    signals: Mapping[str, float] = field(default_factory=dict)
    # The gate withholds the rest of the reply even if no retry is granted.
    blocked: bool = False
    # Text at fault had been shown before the gate reported.
    fault_shown: bool = False
    fallback: str | None = None
    # The rest is the ledger's to fill in.
    reason: Reason = Reason.NO_FAULT
    auto_retry_of: str | None = None
    flagged: bool = False
    review: Review | None = None
    fate: Fate | None = None
    ticket_id: str | None = None
    retry_turn_id: str | None = None
    create_time: datetime | None = None

    @property
    def faults(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.retries]

    @property
    def slugs(self) -> tuple[str, ...]:
        """The kinds of fault that ask for a retry, each once."""
        return tuple(dict.fromkeys(finding.slug for finding in self.faults))

    @property
    def interrupted(self) -> bool:
        return self.finish not in (Finish.STOP, Finish.LENGTH)

    @property
    def outcome(self) -> Outcome:
        if self.faults:
            return Outcome.FAULTY
        return Outcome.UNKNOWN if self.unchecked or self.interrupted else Outcome.CLEAN

    def fit_to_keep(self) -> "Turn":
        """The turn as it may be stored: with a task, and if private with no trace of its text."""
        if not self.private:
            return self if self.task else replace(self, task=task_of(self.user_message or ""))
        return replace(
            self,
            task=self.task or GENERAL,
            user_message=None,
            reply=None,
            fallback=None,
            activity=None,
            signals={},
            findings=tuple(Finding(finding.slug, finding.retries) for finding in self.findings),
            writes=tuple(Write(write.id, write.name, write.succeeded) for write in self.writes),
        )

    def lesson(self, failed_model: str | None = None) -> Lesson | None:
        """What the router should take from this reply, if it was a fair test of its model."""
        outcome = self.outcome
        if not self.model or self.mode is Mode.SHADOW or outcome is Outcome.UNKNOWN:
            return None
        coached = self.attempt > 1
        if coached or self.interrupted or (self.origin is Origin.RETRY and not failed_model):
            return None
        clean = outcome is Outcome.CLEAN
        return Lesson(self.task, self.model, clean, failed_model, self.sentinel_followed)
