"""What the proxy counts. Requests and statuses are counted by the HTTP server."""

from enum import StrEnum

from prometheus_client import Counter

from trueloom.formats.tools import Api


class Delivery(StrEnum):
    """What the caller got."""

    ORIGINAL = "original"
    RETRY = "retry"
    CORRECTION = "correction"
    FALLBACK = "fallback"
    BROKEN = "broken"
    """The provider's stream failed or broke off."""
    UNREAD = "unread"
    """The request or the response was in no known form, and was passed on unchecked."""


REPLIES = Counter("trueloom_proxy_replies", "Replies, by what the caller got.", ("api", "got"))
SKIPPED = Counter(
    "trueloom_proxy_skipped", "Parts of a turn that the proxy went on without.", ("part",)
)

# An alert on a rise needs the series to exist before it.
for _api in Api:
    for _delivery in Delivery:
        REPLIES.labels(_api, _delivery)
for _part in ("gate", "retry", "ledger", "fit", "recall"):
    SKIPPED.labels(_part)
