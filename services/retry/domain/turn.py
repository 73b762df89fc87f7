"""A turn as the ledger knows it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from trueloom.formats.activity import Activity
from trueloom.retry.domain.experience import Lesson
from trueloom.retry.domain.tasks import GENERAL, task_of
from trueloom.retry.domain.verdict import (
    Fate,
    Finish,
    GateAction,
    GateMode,
    Reason,
    ReplyOutcome,
    ReplyShape,
    Review,
    UncheckedReason,
)
from trueloom.runtime.context import Origin


@dataclass(frozen=True, slots=True)
class LedgerFinding:
    slug: str
    retries: bool
    start: int = 0
    end: int = 0
    evidence: str = ""
    coaching: str = ""
    correct: bool | None = None


@dataclass(frozen=True, slots=True)
class WriteCall:
    """A tool call that changed something, or may have."""

    id: str
    name: str
    succeeded: bool
    arguments: str = ""


@dataclass(frozen=True, slots=True)
class LedgerTurn:
    conversation_id: str
    turn_id: str
    attempt: int = 1
    actor_id: str = ""
    origin: Origin = Origin.HUMAN
    private: bool = False
    model: str = ""
    task: str = ""
    mode: GateMode = GateMode.LIVE
    action: GateAction = GateAction.DELIVER
    shape: ReplyShape | None = None
    score: float = 1.0
    sentinel_followed: bool = False
    finish: Finish = Finish.STOP
    unchecked: tuple[UncheckedReason, ...] = ()
    findings: tuple[LedgerFinding, ...] = ()
    writes: tuple[WriteCall, ...] = ()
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
    def faults(self) -> list[LedgerFinding]:
        return [finding for finding in self.findings if finding.retries]

    @property
    def slugs(self) -> tuple[str, ...]:
        """The kinds of fault that ask for a retry, each once."""
        return tuple(dict.fromkeys(finding.slug for finding in self.faults))

    @property
    def interrupted(self) -> bool:
        return self.finish not in (Finish.STOP, Finish.LENGTH)

    @property
    def outcome(self) -> ReplyOutcome:
        if self.faults:
            return ReplyOutcome.FAULTY
        return ReplyOutcome.UNKNOWN if self.unchecked or self.interrupted else ReplyOutcome.CLEAN

    def fit_to_keep(self) -> "LedgerTurn":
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
            findings=tuple(
                LedgerFinding(finding.slug, finding.retries) for finding in self.findings
            ),
            writes=tuple(WriteCall(write.id, write.name, write.succeeded) for write in self.writes),
        )

    def lesson(self, failed_model: str | None = None) -> Lesson | None:
        """What the router should take from this reply, if it was a fair test of its model."""
        outcome = self.outcome
        if not self.model or self.mode is GateMode.SHADOW or outcome is ReplyOutcome.UNKNOWN:
            return None
        coached = self.attempt > 1
        if coached or self.interrupted or (self.origin is Origin.RETRY and not failed_model):
            return None
        clean = outcome is ReplyOutcome.CLEAN
        return Lesson(self.task, self.model, clean, failed_model, self.sentinel_followed)
