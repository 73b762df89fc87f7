"""What the retry service tells Prometheus. Count only after the commit, so that counts are true."""

from collections.abc import Iterable, Mapping

from prometheus_client import Counter, Gauge

from trueloom.retry.domain.router import ModelPick, RouteReason
from trueloom.retry.domain.ticket import OPEN_STATES, Ticket, TicketState
from trueloom.retry.domain.turn import LedgerTurn
from trueloom.retry.domain.verdict import Reason, ReplyOutcome
from trueloom.runtime.metrics import BoundedLabel

_DECISIONS = Counter(
    "trueloom_retry_decisions",
    "Reported replies, by why a retry was or was not granted.",
    ["reason"],
)
_FLAGS = Counter(
    "trueloom_retry_flags", "Flags, by why a retry was or was not granted.", ["reason"]
)
_OUTCOMES = Counter(
    "trueloom_retry_outcomes",
    "Retries answered, by their model and whether they came back clean.",
    ["model", "outcome"],
)
_ENDED = Counter("trueloom_retry_tickets_ended", "Tickets that ended, by how.", ["state"])
_ROUTES = Counter("trueloom_retry_routes", "Models picked by RouteTurn.", ["model", "reason"])
_DEPTH = Gauge(
    "trueloom_retry_queue_depth", "Open tickets. Every replica reports the whole queue.", ["state"]
)
_AGE = Gauge("trueloom_retry_queue_age_seconds", "The age of the oldest pending ticket.")

_model = BoundedLabel()
# Made now, so that a rate is zero and not absent before the first event.
_DECIDED = {reason: _DECISIONS.labels(reason) for reason in Reason}
_FLAGGED = {reason: _FLAGS.labels(reason) for reason in Reason}
_ENDED_AS = {state: _ENDED.labels(state) for state in TicketState if state not in OPEN_STATES}
for _outcome in ReplyOutcome:
    _OUTCOMES.labels(_model(""), _outcome)
_ROUTES.labels(_model(""), RouteReason.BEST)


def count_decision(reason: Reason) -> None:
    _DECIDED[reason].inc()


def count_flag(reason: Reason) -> None:
    _FLAGGED[reason].inc()


def count_retry(retry: LedgerTurn) -> None:
    _OUTCOMES.labels(_model(retry.model), retry.outcome).inc()


def count_route(route: ModelPick) -> None:
    _ROUTES.labels(_model(route.model), route.reason).inc()


def count_endings(before: Iterable[Ticket], after: Iterable[Ticket]) -> None:
    were_open = {ticket.id for ticket in before if ticket.open}
    for ticket in after:
        if ticket.id in were_open and not ticket.open:
            _ENDED_AS[ticket.state].inc()


def count_cancelled(tickets: int) -> None:
    _ENDED_AS[TicketState.SUPERSEDED].inc(tickets)


def show_backlog(backlog: Mapping[TicketState, tuple[int, float]]) -> None:
    for state in OPEN_STATES:
        _DEPTH.labels(state).set(backlog.get(state, (0, 0))[0])
    _AGE.set(backlog.get(TicketState.PENDING, (0, 0))[1])
