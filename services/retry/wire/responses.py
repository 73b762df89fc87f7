"""Writes domain values as messages."""

from dataclasses import asdict

from trueloom.retry.domain.conversation import Decision
from trueloom.retry.domain.policy import RetryPolicy
from trueloom.retry.domain.stats import Stats
from trueloom.retry.domain.ticket import Ticket
from trueloom.retry.domain.turn import LedgerFinding, LedgerTurn, WriteCall
from trueloom.retry.domain.verdict import Reason
from trueloom.retry.operations.routing import Routed
from trueloom.retry.v1 import ledger_pb2, policy_pb2, router_pb2, stats_pb2
from trueloom.retry.wire import enums
from trueloom.runtime.wire import ORIGINS, activity_fields, write_time
from trueloom.type.v1 import assessment_pb2, ticket_pb2, tool_pb2


def write_decision(decision: Decision) -> ticket_pb2.RetryDecision:
    ticket = write_lease(decision.ticket) if decision.ticket else None
    return ticket_pb2.RetryDecision(reason=enums.REASONS.write(decision.reason), ticket=ticket)


def write_lease(ticket: Ticket) -> ticket_pb2.Ticket:
    """A ticket for its holder, who alone is told the token."""
    message = write_ticket(ticket)
    message.lease_token = ticket.lease_token
    return message


def write_ticket(ticket: Ticket) -> ticket_pb2.Ticket:
    return ticket_pb2.Ticket(
        id=ticket.id,
        conversation_id=ticket.conversation_id,
        turn_id=ticket.turn_id,
        actor_id=ticket.actor_id,
        private=ticket.private,
        state=enums.STATES.write(ticket.state),
        flagged=ticket.flagged,
        model=ticket.model,
        nudge=ticket.nudge,
        slugs=ticket.slugs,
        writes=map(_tool_call, ticket.writes),
        metadata=ticket.metadata,
        lease_expire_time=write_time(ticket.lease_expire_time if ticket.held else None),
        create_time=write_time(ticket.create_time),
        correction=ticket.correction,
        failed_writes=ticket.failed_writes,
    )


def write_turn(turn: LedgerTurn) -> ledger_pb2.Turn:
    return ledger_pb2.Turn(
        conversation_id=turn.conversation_id,
        turn_id=turn.turn_id,
        attempt=turn.attempt,
        actor_id=turn.actor_id,
        origin=ORIGINS.write(turn.origin),
        private=turn.private,
        model=turn.model,
        task=turn.task,
        mode=enums.MODES.write(turn.mode),
        assessment=_assessment(turn),
        action=enums.ACTIONS.write(turn.action),
        retry_reason=enums.REASONS.write(turn.reason),
        user_message=turn.user_message or "",
        reply=turn.reply or "",
        auto_retry=turn.reason is Reason.SCHEDULED,
        auto_retry_of=turn.auto_retry_of or "",
        flagged=turn.flagged,
        ticket_id=turn.ticket_id or "",
        reviews={i: f.correct for i, f in enumerate(turn.findings) if f.correct is not None},
        create_time=write_time(turn.create_time),
        activity=ledger_pb2.Activity(**activity_fields(turn.activity)) if turn.activity else None,
        shown_bytes=turn.shown_bytes,
        review=enums.REVIEWS.write(turn.review),
        fate=enums.FATES.write(turn.fate),
        fallback=turn.fallback or "",
        retry_turn_id=turn.retry_turn_id or "",
    )


def write_routed(routed: Routed) -> router_pb2.RouteTurnResponse:
    return router_pb2.RouteTurnResponse(
        model=routed.route.model,
        task=routed.task,
        reason=enums.ROUTE_REASONS.write(routed.route.reason),
        estimates=[router_pb2.Estimate(**asdict(each)) for each in routed.route.estimates],
        sentinel_compliance=routed.sentinel_compliance,
    )


def write_policy(policy: RetryPolicy) -> policy_pb2.Policy:
    return policy_pb2.Policy(**asdict(policy))


def write_stats(stats: Stats) -> stats_pb2.GetStatsResponse:
    return stats_pb2.GetStatsResponse(
        models=[stats_pb2.ModelStats(**row) for row in stats.models],
        slugs=[stats_pb2.SlugStats(**row) for row in stats.slugs],
        pairs=[stats_pb2.PairStats(**row) for row in stats.pairs],
        decisions=[
            stats_pb2.DecisionStats(
                reason=enums.REASONS.write(Reason(row["reason"])), replies=row["replies"]
            )
            for row in stats.decisions
        ],
        trend=[stats_pb2.Period(**row) for row in stats.trend],
    )


def _assessment(turn: LedgerTurn) -> assessment_pb2.Assessment:
    return assessment_pb2.Assessment(
        shape=enums.SHAPES.write(turn.shape),
        findings=map(_finding, turn.findings),
        score=turn.score,
        suspicion=turn.suspicion,
        signals=turn.signals,
        unchecked=map(enums.UNCHECKED.write, turn.unchecked),
        sentinel_followed=turn.sentinel_followed,
        finish_reason=enums.FINISHES.write(turn.finish),
        writes=map(_tool_call, turn.writes),
    )


def _finding(finding: LedgerFinding) -> assessment_pb2.Finding:
    return assessment_pb2.Finding(
        slug=finding.slug,
        start=finding.start,
        end=finding.end,
        evidence=finding.evidence,
        coaching=finding.coaching,
        retries=finding.retries,
    )


def _tool_call(write: WriteCall) -> tool_pb2.ToolCall:
    outcome = tool_pb2.TOOL_OUTCOME_SUCCEEDED if write.succeeded else tool_pb2.TOOL_OUTCOME_UNKNOWN
    return tool_pb2.ToolCall(
        id=write.id, name=write.name, arguments=write.arguments, outcome=outcome
    )
