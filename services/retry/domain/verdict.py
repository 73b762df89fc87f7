"""The words in which the ledger records a verdict, and what came of it."""

from enum import StrEnum


class ReplyShape(StrEnum):
    RESULT = "result"
    REPORT = "report"
    QUESTION = "question"
    BLOCKED = "blocked"
    PROPOSAL = "proposal"
    CHAT = "chat"


class UncheckedReason(StrEnum):
    LANGUAGE = "language"
    TOO_LONG = "too_long"
    CHECK_FAILED = "check_failed"
    EARLIER_CALLS = "earlier_calls"


class GateMode(StrEnum):
    LIVE = "live"
    GUARDED = "guarded"
    BUFFERED = "buffered"
    SHADOW = "shadow"


class GateAction(StrEnum):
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


class ReplyOutcome(StrEnum):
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
