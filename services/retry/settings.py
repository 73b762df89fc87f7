"""The retry service's settings."""

from datetime import timedelta

from pydantic import Field

from trueloom.retry.domain.policy import HIGHEST_CAP, LONGEST_RETENTION_DAYS, RetryPolicy
from trueloom.retry.domain.ticket import TicketTerms
from trueloom.runtime.settings import Settings


class RetrySettings(Settings):
    auto_retry: bool = True
    """The kill switch. `off` grants no automatic retry to any tenant. Verdicts and flags go on."""
    retry_cap: int = Field(RetryPolicy().cap, ge=0, le=HIGHEST_CAP)
    """Automatic retries for a conversation in any hour, unless its tenant's policy says."""
    lease_seconds: float = Field(30, gt=0, le=86_400)
    """How long a lease lasts. Too short fails slow workers; too long delays cover for dead ones."""
    ticket_seconds: float = Field(300, gt=0, le=86_400)
    """How long a ticket may wait to begin. Too long, and an answer comes after the user left."""
    keep_activity: bool = True
    """`off` stores no tools, calls, results or signals, so reviews cannot train a detector."""
    text_retention_days: int = Field(
        RetryPolicy().text_retention_days, ge=1, le=LONGEST_RETENTION_DAYS
    )
    """How long a turn's text is kept, unless its tenant's policy says."""
    verdict_retention_days: int = Field(
        RetryPolicy().verdict_retention_days, ge=1, le=LONGEST_RETENTION_DAYS
    )
    """How long verdicts and tickets are kept, unless their tenant's policy says."""

    def default_policy(self) -> RetryPolicy:
        return RetryPolicy(
            auto_retry=self.auto_retry,
            cap=self.retry_cap,
            text_retention_days=self.text_retention_days,
            verdict_retention_days=self.verdict_retention_days,
        )

    def terms(self) -> TicketTerms:
        return TicketTerms(
            timedelta(seconds=self.lease_seconds), timedelta(seconds=self.ticket_seconds)
        )
