"""Makes tickets, and chooses the model for each."""

import random
from dataclasses import dataclass, replace
from datetime import datetime

from trueloom.retry.domain.experience import Experience
from trueloom.retry.domain.nudge import compose_nudge
from trueloom.retry.domain.policy import RetryPolicy
from trueloom.retry.domain.router import RoutingQuestion, route
from trueloom.retry.domain.ticket import Holder, Ticket, TicketState, TicketTerms
from trueloom.retry.domain.turn import LedgerTurn
from trueloom.runtime.context import new_ticket_id


@dataclass(frozen=True, slots=True)
class Grantor:
    policy: RetryPolicy
    terms: TicketTerms
    experience: Experience
    chance: random.Random

    def for_fault(self, turn: LedgerTurn, failed_writes: tuple[str, ...], now: datetime) -> Ticket:
        correction = bool(turn.writes) and not self.policy.retry_after_writes
        nudge = compose_nudge(turn, correction=correction, failed_writes=failed_writes)
        ticket = replace(
            self._draft(turn, nudge, now), correction=correction, failed_writes=failed_writes
        )
        return ticket.leased_to(Holder.REPORT, now, self.terms)

    def for_flag(
        self, turn: LedgerTurn, complaint: str, now: datetime, unbegun: Ticket | None
    ) -> Ticket:
        """A new ticket, or the turn's unbegun one made afresh under its old id."""
        nudge = compose_nudge(turn, complaint)
        ticket = replace(self._draft(turn, nudge, now), automatic=False, flagged=True)
        if unbegun:
            ticket = replace(
                ticket, id=unbegun.id, automatic=unbegun.automatic, create_time=unbegun.create_time
            )
        return ticket.leased_to(Holder.FLAG, now, self.terms)

    def _draft(self, turn: LedgerTurn, nudge: str, now: datetime) -> Ticket:
        return Ticket(
            id=new_ticket_id(turn.private),
            conversation_id=turn.conversation_id,
            turn_id=turn.turn_id,
            attempt=turn.attempt,
            actor_id=turn.actor_id,
            private=turn.private,
            automatic=True,
            flagged=False,
            failed_model=turn.model,
            model=self._model_after(turn),
            nudge=nudge,
            slugs=turn.slugs,
            writes=turn.writes,
            metadata=turn.metadata,
            traceparent=turn.traceparent,
            state=TicketState.PENDING,
            holder=Holder.REPORT,
            lease_token="",
            lease_expire_time=now,
            expire_time=now + self.terms.time_to_begin,
            turn_time=turn.create_time or now,
            create_time=now,
        )

    def _model_after(self, turn: LedgerTurn) -> str:
        models = self.policy.eligible(private=turn.private)
        if not models:
            return ""
        question = RoutingQuestion(turn.task, failed_model=turn.model)
        return route(question, models, self.experience, self.chance, self.policy.cost_weight).model
