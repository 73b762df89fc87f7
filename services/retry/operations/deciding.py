"""Runs a report or a flag: lock the conversation, rule, store, commit, and only then count."""

import random
import time
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace

import structlog

from trueloom.retry import metrics
from trueloom.retry.domain.conversation import Decision
from trueloom.retry.domain.experience import Experience
from trueloom.retry.domain.flags import rule_on_flag
from trueloom.retry.domain.grants import Grantor
from trueloom.retry.domain.policy import RetryPolicy
from trueloom.retry.domain.reports import TurnReport, plain_reason, rule_on_report, rule_plainly
from trueloom.retry.domain.reviews import Sampler
from trueloom.retry.domain.router import RoutingQuestion
from trueloom.retry.domain.ticket import Ticket, TicketTerms
from trueloom.retry.domain.turn import LedgerTurn
from trueloom.retry.domain.verdict import GateAction, Reason, ReplyOutcome
from trueloom.retry.store import conversations, erasure, experience, policies, tickets, turns
from trueloom.retry.traces import link_to_first_turn
from trueloom.runtime.context import TurnContext
from trueloom.runtime.errors import NotFound
from trueloom.runtime.postgres.database import Database
from trueloom.runtime.postgres.schema import Connection

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Decider:
    database: Database
    defaults: RetryPolicy
    terms: TicketTerms
    chance: random.Random
    sampler: Sampler

    async def report(self, tenant: str, report: TurnReport) -> Decision:
        report = replace(report, turn=self.sampler.thinned(tenant, report.turn, time.time()))
        async with self._turn_at(tenant, report.turn.conversation_id):
            return await self._report(tenant, report)

    async def _report(self, tenant: str, report: TurnReport) -> Decision:
        if turn := rule_plainly(report):
            async with self.database.statement("record turn") as sql:
                recorded = await turns.insert_if_quiet(sql, tenant, turn)
            if recorded:
                metrics.count_decision(turn.reason)
                return Decision(turn.reason)
        return await self._report_under_lock(tenant, report)

    async def _report_under_lock(self, tenant: str, report: TurnReport) -> Decision:
        turn, answered = report.turn, None
        async with self.database.transaction("decide on turn") as sql:
            conversation = await conversations.lock(
                sql, tenant, turn.conversation_id, turn.turn_id, private=turn.private
            )
            if conversation is None or await erasure.is_erased(sql, tenant, turn.actor_id):
                return _refused_as_erased()
            if report.ticket_id:
                answered = await tickets.lock(sql, tenant, report.ticket_id, "context.ticket.id")
                if await erasure.lost_its_turn(sql, tenant, answered):
                    return _refused_as_erased()
            grantor = await self._grantor(sql, tenant, None if plain_reason(turn) else turn)
            ruling = rule_on_report(report, conversation, answered, grantor)
            await conversations.store(sql, tenant, turn.conversation_id, ruling)

        metrics.count_endings(conversation.tickets, ruling.tickets)
        if ruling.new_turn:
            metrics.count_decision(ruling.decision.reason)
        if answered:
            link_to_first_turn(answered.traceparent)
            if ruling.new_turn and ruling.new_turn.action is not GateAction.COACH:
                _announce_pair(tenant, answered, ruling.new_turn)
        return ruling.decision

    async def flag(self, tenant: str, context: TurnContext, complaint: str) -> tuple[Decision, str]:
        """Returns the decision, and the id of the turn's ticket if it has one."""
        conversation_id, turn_id = context.conversation_id, context.turn_id
        async with (
            self._turn_at(tenant, conversation_id),
            self.database.transaction("decide on flag") as sql,
        ):
            conversation = await conversations.lock(
                sql, tenant, conversation_id, turn_id, private=context.private
            )
            if conversation is None or await erasure.is_erased(sql, tenant, context.actor_id):
                return Decision(Reason.ERASED), ""
            if not conversation.attempts:
                raise NotFound("no such turn has been reported", field="context.turn_id")
            turn = conversation.attempts[-1]
            grantor = await self._grantor(sql, tenant, turn)
            ruling = rule_on_flag(turn, complaint, conversation, grantor)
            await conversations.store(sql, tenant, conversation_id, ruling)

        if not turn.flagged:
            metrics.count_flag(ruling.decision.reason)
        granted = ruling.decision.ticket
        return ruling.decision, granted.id if granted else turn.ticket_id or ""

    def _turn_at(self, tenant: str, conversation_id: str) -> AbstractAsyncContextManager[None]:
        return self.database.queues.turn_at("conversation", tenant, conversation_id)

    async def _grantor(self, sql: Connection, tenant: str, candidate: LedgerTurn | None) -> Grantor:
        """Reads only as much as it takes to grant `candidate` a ticket."""
        policy, known = self.defaults, Experience()
        if candidate:
            policy = await policies.load(sql, tenant, self.defaults)
        if candidate and policy.models:
            question = RoutingQuestion(candidate.fit_to_keep().task, failed_model=candidate.model)
            known = await experience.load(sql, tenant, question.subjects())
        return Grantor(policy, self.terms, known, self.chance)


def _refused_as_erased() -> Decision:
    metrics.count_decision(Reason.ERASED)
    return Decision(Reason.ERASED)


def _announce_pair(tenant: str, ticket: Ticket, retry: LedgerTurn) -> None:
    metrics.count_retry(retry)
    log.info(
        "retry answered",
        tenant=tenant,
        conversation_id=retry.conversation_id,
        ticket_id=ticket.id,
        turn_id=retry.turn_id,
        auto_retry_of=ticket.turn_id,
        first_model=ticket.failed_model,
        first_slugs=list(ticket.slugs),
        retry_model=retry.model,
        retry_slugs=list(retry.slugs),
        clean=retry.outcome is ReplyOutcome.CLEAN,
    )
