"""The life of a ticket.

    pending ⇄ leased → begun → completed        and from any open state: failed, superseded
                                                and from one that has not begun: expired

Two rules keep one bad reply from getting two answers. Each new lease has a new token, so an
earlier holder can do nothing. And `begin_id` is set once and never cleared: a ticket that has it is
never leased again, however it ends.

Every step takes the database's time, and returns the ticket as it should now be stored.
"""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum

from trueloom.retry.domain.turn import LedgerTurn, WriteCall
from trueloom.retry.domain.verdict import Finish, GateAction
from trueloom.runtime.errors import InvalidField, StaleLease, WrongState


class TicketState(StrEnum):
    PENDING = "pending"
    LEASED = "leased"
    BEGUN = "begun"
    COMPLETED = "completed"
    FAILED = "failed"
    SUPERSEDED = "superseded"
    EXPIRED = "expired"


OPEN_STATES = (TicketState.PENDING, TicketState.LEASED, TicketState.BEGUN)


class Holder(StrEnum):
    """Which kind of call took the latest lease, and so whose repeat may be told its token."""

    REPORT = "report"
    FLAG = "flag"
    CLAIM = "claim"


@dataclass(frozen=True, slots=True)
class TicketTerms:
    lease: timedelta
    time_to_begin: timedelta


def new_token() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True, slots=True)
class Ticket:
    id: str
    conversation_id: str
    turn_id: str
    attempt: int
    actor_id: str
    private: bool
    automatic: bool
    flagged: bool
    failed_model: str
    model: str
    nudge: str
    slugs: tuple[str, ...]
    writes: tuple[WriteCall, ...]
    metadata: Mapping[str, str]
    traceparent: str
    state: TicketState
    holder: Holder
    lease_token: str
    lease_expire_time: datetime
    expire_time: datetime
    turn_time: datetime
    create_time: datetime
    begin_id: str | None = None
    retry_turn_id: str | None = None
    # The retry is given no tool that may write.
    correction: bool = False
    failed_writes: tuple[str, ...] = ()

    @property
    def open(self) -> bool:
        return self.state in OPEN_STATES

    @property
    def held(self) -> bool:
        return self.state in (TicketState.LEASED, TicketState.BEGUN)

    @property
    def has_begun(self) -> bool:
        return self.begin_id is not None

    def at(self, now: datetime) -> "Ticket":
        """The ticket once time has had its effect."""
        lapsed = now >= self.lease_expire_time
        if self.state is TicketState.BEGUN:
            return replace(self, state=TicketState.FAILED) if lapsed else self
        if self.open and now >= self.expire_time:
            return replace(self, state=TicketState.EXPIRED)
        if self.state is TicketState.LEASED and lapsed:
            return replace(self, state=TicketState.PENDING)
        return self

    def leased_to(self, holder: Holder, now: datetime, terms: TicketTerms) -> "Ticket":
        if self.has_begun:
            raise WrongState("a ticket that has begun is never leased again")
        leased = replace(self, state=TicketState.LEASED, holder=holder, lease_token=new_token())
        return leased._renewed(now, terms)

    def begun(self, token: str, request_id: str, now: datetime, terms: TicketTerms) -> "Ticket":
        ticket = self._presented(token, now)
        if ticket.state is TicketState.BEGUN and ticket.begin_id == request_id:
            return ticket
        if ticket.state is not TicketState.LEASED:
            raise WrongState(f"the ticket is already {ticket.state}; do not answer the user")
        begun = replace(ticket, state=TicketState.BEGUN, begin_id=request_id or new_token())
        return begun._renewed(now, terms)

    def extended(self, token: str, now: datetime, terms: TicketTerms) -> "Ticket":
        ticket = self._presented(token, now)
        return ticket._renewed(now, terms) if ticket.held else ticket

    def released(self, token: str, now: datetime, *, fail: bool) -> "Ticket":
        self._check_token(token)
        ticket = self.at(now)
        if ticket.state is TicketState.PENDING and fail:
            raise StaleLease("the lease has ended, and the ticket waits for another worker")
        if not ticket.held:
            return ticket
        return replace(
            ticket, state=TicketState.FAILED if fail or ticket.has_begun else TicketState.PENDING
        )

    def superseded(self, now: datetime) -> "Ticket":
        ticket = self.at(now)
        return replace(ticket, state=TicketState.SUPERSEDED) if ticket.open else ticket

    def answered_by(self, retry: LedgerTurn, token: str, now: datetime) -> "Ticket":
        """Pairs the ticket with its retry. One that has ended stays so, and is still paired."""
        if retry.conversation_id != self.conversation_id:
            raise InvalidField("context.conversation_id", "is not the ticket's conversation")
        if retry.turn_id == self.turn_id:
            raise InvalidField("context.turn_id", "a retry needs a turn id of its own")
        if token:
            self._check_token(token)
        if not self.has_begun:
            raise WrongState("the ticket has not begun; call BeginRetry before answering")
        if self.retry_turn_id not in (None, retry.turn_id):
            raise WrongState("the ticket has already been answered by another turn")
        ticket = replace(self.at(now), retry_turn_id=retry.turn_id)
        if not ticket.open or retry.action is GateAction.COACH:
            return ticket
        no_answer = retry.finish in (Finish.ERROR, Finish.CANCELLED)
        return replace(ticket, state=TicketState.FAILED if no_answer else TicketState.COMPLETED)

    def _renewed(self, now: datetime, terms: TicketTerms) -> "Ticket":
        until = now + terms.lease
        until = until if self.has_begun else min(until, self.expire_time)
        return replace(self, lease_expire_time=until)

    def _presented(self, token: str, now: datetime) -> "Ticket":
        self._check_token(token)
        ticket = self.at(now)
        if ticket.state in (TicketState.PENDING, TicketState.EXPIRED, TicketState.FAILED):
            raise StaleLease(f"the lease has ended and the ticket is {ticket.state}")
        return ticket

    def _check_token(self, token: str) -> None:
        if not secrets.compare_digest(token.encode(), self.lease_token.encode()):
            raise StaleLease("this token is not the ticket's current lease")
