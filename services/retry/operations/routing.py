"""Runs `RouteTurn`: reads what the router needs, and lets a new human turn end stale tickets."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from trueloom.retry import metrics
from trueloom.retry.domain.policy import Model, RetryPolicy
from trueloom.retry.domain.router import ModelPick, RouteReason, RoutingQuestion, route
from trueloom.retry.domain.tasks import GENERAL, task_of
from trueloom.retry.domain.ticket import Ticket
from trueloom.retry.store import arrivals, conversations, experience, policies, tickets
from trueloom.runtime.context import Origin, TurnContext
from trueloom.runtime.errors import InvalidField, PrivateTurn
from trueloom.runtime.postgres.database import Database


@dataclass(frozen=True, slots=True)
class RouteRequest:
    context: TurnContext
    user_message: str
    task: str
    candidates: Sequence[str]
    sticky: bool


@dataclass(frozen=True, slots=True)
class Routed:
    route: ModelPick
    task: str
    sentinel_compliance: float | None


@dataclass(frozen=True, slots=True)
class Routing:
    database: Database
    defaults: RetryPolicy
    chance: random.Random

    async def route(self, tenant: str, request: RouteRequest) -> Routed:
        context, ticket, last_good = request.context, None, None
        conversation_id = context.conversation_id
        async with self.database.read("route turn") as sql:
            if context.ticket_id:
                ticket = await tickets.lock(sql, tenant, context.ticket_id, "context.ticket.id")
            elif request.sticky:
                last_good = await conversations.last_good_model(sql, tenant, conversation_id)
            policy = await policies.load(sql, tenant, self.defaults)
            private = context.private or bool(ticket and ticket.private)
            question = _question(request, ticket, private=private)
            known = await experience.load(sql, tenant, question.subjects())

        models = _eligible(policy, request.candidates, private=private)
        picked = route(question, models, known, self.chance, policy.cost_weight)
        picked = picked.preferring(last_good, RouteReason.STICKY)
        picked = picked.preferring(ticket.model if ticket else None, RouteReason.TICKET)
        moves_on = context.origin is Origin.HUMAN and not context.shared
        if moves_on and conversation_id and context.turn_id:
            await self._arrive(tenant, conversation_id, context.turn_id)
        metrics.count_route(picked)
        return Routed(picked, question.task, known.sentinel_compliance(picked.model))

    async def _arrive(self, tenant: str, conversation_id: str, turn_id: str) -> None:
        async with self.database.statement("note arrival") as sql:
            if await arrivals.insert_if_quiet(sql, tenant, conversation_id, turn_id):
                return
        async with self.database.transaction("supersede tickets") as sql:
            conversation = await conversations.lock(sql, tenant, conversation_id, turn_id)
            if conversation is None:
                return
            ended = conversation.moved_on_to(turn_id)
            await arrivals.insert(sql, tenant, conversation_id, turn_id)
            await tickets.save(sql, tenant, ended)
            await conversations.note_open_tickets(sql, tenant, conversation_id)
        metrics.count_endings(conversation.tickets, ended)


def _question(request: RouteRequest, ticket: Ticket | None, *, private: bool) -> RoutingQuestion:
    task = request.task or (GENERAL if private else task_of(request.user_message))
    return RoutingQuestion(task, failed_model=ticket.failed_model if ticket else None)


def _eligible(policy: RetryPolicy, candidates: Sequence[str], *, private: bool) -> list[Model]:
    if not candidates and not policy.models:
        raise InvalidField(
            "candidates", "name some, or list models in the policy with `trueloom retry policy`"
        )
    if models := policy.eligible(private=private, candidates=candidates):
        return models
    raise PrivateTurn("the policy marks none of them fit for private turns", field="candidates")
