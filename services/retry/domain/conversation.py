"""What a decision about one turn needs to know, as read under its conversation's lock."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from trueloom.retry.domain.experience import Lesson
from trueloom.retry.domain.ticket import Holder, Ticket, TicketState
from trueloom.retry.domain.turn import LedgerTurn
from trueloom.retry.domain.verdict import Reason

CAP_PERIOD = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class ConversationState:
    now: datetime
    # The open tickets, those granted within the cap's period, and the turn's own.
    tickets: tuple[Ticket, ...] = ()
    # The turn's recorded attempts, first to last.
    attempts: tuple[LedgerTurn, ...] = ()
    # The turn was routed or reported before this call.
    heard: bool = False
    # And another human turn was first heard of after that.
    overtaken: bool = False

    @property
    def recent_grants(self) -> int:
        """Automatic grants that count against the cap, whatever became of them."""
        since = self.now - CAP_PERIOD
        return sum(ticket.automatic and ticket.create_time >= since for ticket in self.tickets)

    def ticket_for(self, turn_id: str) -> Ticket | None:
        return next((t.at(self.now) for t in self.tickets if t.turn_id == turn_id), None)

    def moved_on_to(self, turn_id: str) -> list[Ticket]:
        """The tickets that a human turn ends. One that was heard of before is no news."""
        if self.heard:
            return []
        return [t.superseded(self.now) for t in self.tickets if t.open and t.turn_id != turn_id]


@dataclass(frozen=True, slots=True)
class Decision:
    reason: Reason
    ticket: Ticket | None = None

    @classmethod
    def repeated(cls, ticket: Ticket | None, holder: Holder) -> "Decision":
        """The answer to a call that was granted before: the same lease, while it stands."""
        if ticket and ticket.held and ticket.holder is holder:
            return cls(Reason.SCHEDULED, ticket)
        superseded = ticket and ticket.state is TicketState.SUPERSEDED
        return cls(Reason.SUPERSEDED if superseded else Reason.ALREADY_RETRIED)


@dataclass(frozen=True, slots=True)
class LedgerRuling:
    """A decision, and all that must be stored with it."""

    decision: Decision
    new_turn: LedgerTurn | None = None
    amended_turn: LedgerTurn | None = None
    tickets: tuple[Ticket, ...] = ()
    lesson: Lesson | None = None
