"""The errors that domain code raises. `statuses` turns them into gRPC statuses.

A message is sent to the caller, so it names the field and the cause, and never holds driver text.
"""

import errno
from typing import ClassVar


class StartupError(Exception):
    """A process cannot start. The message tells its operator what to do."""


def cannot_listen(address: str, error: Exception, flag: str) -> StartupError:
    if getattr(error, "errno", None) == errno.EADDRINUSE:
        return StartupError(
            f"{address} is in use, perhaps by another `trueloom up`. "
            f"Stop that, or choose another port with {flag}."
        )
    return StartupError(f"Cannot listen on {address}: {getattr(error, 'strerror', error)}.")


class Refusal(Exception):
    """A call fails for a published reason: a name from `trueloom.type.v1.ErrorReason`."""

    reason: ClassVar[str]

    def __init__(self, message: str, *, field: str = "") -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.field = field


class InvalidField(Refusal):
    reason = "INVALID_FIELD"

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(cause, field=field)


class LimitExceeded(Refusal):
    reason = "LIMIT_EXCEEDED"

    def __init__(self, field: str, size: int, limit: int, unit: str = "bytes") -> None:
        super().__init__(f"{size:,} {unit} is past the limit of {limit:,}", field=field)


class OutOfOrder(Refusal):
    reason = "OUT_OF_ORDER"


class KeyRefused(Refusal):
    reason = "KEY_REFUSED"


class AdminKeyRequired(Refusal):
    reason = "ADMIN_KEY_REQUIRED"


class NotFound(Refusal):
    reason = "NOT_FOUND"


class AlreadyExists(Refusal):
    reason = "ALREADY_EXISTS"


class WrongState(Refusal):
    reason = "WRONG_STATE"


class StaleLease(Refusal):
    reason = "STALE_LEASE"


class Erased(Refusal):
    reason = "ERASED"


class PrivateTurn(Refusal):
    reason = "PRIVATE_TURN"


class Overloaded(Refusal):
    reason = "OVERLOADED"


class DatabaseUnavailable(Refusal):
    reason = "DATABASE_UNAVAILABLE"


class OutcomeUnknown(Refusal):
    reason = "OUTCOME_UNKNOWN"


class EmbedderDown(Refusal):
    reason = "EMBEDDER_UNAVAILABLE"


class EmbedderChanged(Refusal):
    reason = "EMBEDDER_CHANGED"


class StreamIdle(Refusal):
    reason = "STREAM_IDLE"


class Internal(Refusal):
    reason = "INTERNAL"
