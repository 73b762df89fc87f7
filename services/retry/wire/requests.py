"""Reads requests into domain values. Ids are checked; a turn's text is cleaned, never refused."""

from collections.abc import Callable
from typing import Any

from trueloom.retry.domain.policy import MOST_MODELS, Model
from trueloom.retry.domain.reports import TurnReport
from trueloom.retry.domain.reviews import finding_reviewed, reviewed
from trueloom.retry.domain.selection import Selection
from trueloom.retry.domain.turn import LedgerFinding, LedgerTurn, WriteCall
from trueloom.retry.domain.verdict import Finish, GateAction, GateMode, UncheckedReason
from trueloom.retry.operations.queue import TicketClaim
from trueloom.retry.operations.records import TurnKey
from trueloom.retry.operations.routing import RouteRequest
from trueloom.retry.v1 import ledger_pb2, policy_pb2, queue_pb2, retry_pb2, router_pb2, stats_pb2
from trueloom.retry.wire.activity import read_activity, read_signals
from trueloom.retry.wire.enums import (
    ACTIONS,
    FATES,
    FINISHES,
    MODES,
    REVIEWS,
    SHAPES,
    SUBSETS,
    UNCHECKED,
)
from trueloom.runtime.errors import InvalidField, LimitExceeded
from trueloom.runtime.fields import checked_id, checked_metadata, without_nul
from trueloom.runtime.wire import read_context, read_time
from trueloom.type.v1 import assessment_pb2, tool_pb2

MOST_CLAIMED = 100
LONGEST_WAIT_SECONDS = 30
# A write's arguments travel in every copy of its ticket. Past this, its name has to do.
LONGEST_ARGUMENTS = 4096


def read_report(request: retry_pb2.ReportTurnRequest, traceparent: str) -> TurnReport:
    context, assessment = read_context(request.context), request.assessment
    for name in ("score", "suspicion"):
        if not 0 <= getattr(assessment, name) <= 1:
            raise InvalidField(f"assessment.{name}", "must be from 0 to 1")
    if request.shown_bytes < 0:
        raise InvalidField("shown_bytes", "must not be negative")
    turn = LedgerTurn(
        conversation_id=context.conversation_id,
        turn_id=context.turn_id,
        attempt=_attempt(request.attempt) or 1,
        actor_id=context.actor_id,
        origin=context.origin,
        private=context.private,
        model=checked_id("model", request.model, required=False),
        task=checked_id("task", request.task, required=False),
        mode=MODES.read(request.mode, "mode") or GateMode.LIVE,
        action=ACTIONS.read(request.action, "action") or GateAction.DELIVER,
        shape=SHAPES.read(assessment.shape, "assessment.shape"),
        score=assessment.score,
        sentinel_followed=assessment.sentinel_followed,
        finish=FINISHES.read(assessment.finish_reason, "assessment.finish_reason") or Finish.STOP,
        unchecked=tuple(map(_unchecked, assessment.unchecked)),
        findings=tuple(map(_finding, assessment.findings)),
        writes=tuple(map(_write, assessment.writes)),
        user_message=without_nul(request.user_message),
        reply=without_nul(request.reply),
        metadata=checked_metadata("metadata", request.metadata),
        traceparent=traceparent,
        fallback=without_nul(request.fallback) or None,
        suspicion=assessment.suspicion,
        shown_bytes=request.shown_bytes if request.HasField("shown_bytes") else None,
        activity=read_activity(request.activity) if request.HasField("activity") else None,
        signals=read_signals(assessment.signals),
        blocked=request.blocked,
        fault_shown=request.fault_shown,
    )
    return TurnReport(
        turn,
        context.ticket_id,
        request.context.ticket.lease_token,
        request.delivered,
        request.can_correct,
        tuple(map(without_nul, assessment.failed_writes)),
        context.shared,
    )


def read_route_request(request: router_pb2.RouteTurnRequest) -> RouteRequest:
    if len(request.candidates) > MOST_MODELS:
        raise LimitExceeded("candidates", len(request.candidates), MOST_MODELS, "models")
    return RouteRequest(
        context=read_context(request.context, ids_required=False),
        user_message=request.user_message,
        task=checked_id("task", request.task, required=False),
        candidates=[checked_id(f"candidates[{i}]", c) for i, c in enumerate(request.candidates)],
        sticky=request.sticky,
    )


def read_claim(request: queue_pb2.ClaimTicketsRequest) -> TicketClaim:
    wait = request.wait.seconds + request.wait.nanos / 1e9
    if not 0 <= request.max_tickets <= MOST_CLAIMED:
        raise InvalidField("max_tickets", f"must be from 0 to {MOST_CLAIMED}")
    if wait < 0:
        raise InvalidField("wait", "must not be negative")
    wait, metadata = min(wait, LONGEST_WAIT_SECONDS), checked_metadata("metadata", request.metadata)
    return TicketClaim(
        request.max_tickets or 1, wait, metadata, request.skip_private, request.can_correct
    )


def read_lease(
    request: queue_pb2.BeginRetryRequest
    | queue_pb2.ExtendLeaseRequest
    | queue_pb2.ReleaseLeaseRequest,
) -> tuple[str, str]:
    ticket_id = checked_id("ticket_id", request.ticket_id)
    return ticket_id, checked_id("lease_token", request.lease_token)


def read_turn_key(request: ledger_pb2.GetTurnRequest | ledger_pb2.ReviewTurnRequest) -> TurnKey:
    return TurnKey(
        checked_id("conversation_id", request.conversation_id),
        checked_id("turn_id", request.turn_id),
        _attempt(request.attempt),
    )


def read_review(request: ledger_pb2.ReviewTurnRequest) -> Callable[[LedgerTurn], LedgerTurn]:
    """What the request does to a turn."""
    if request.HasField("correct") == request.HasField("review"):
        raise InvalidField("correct", "either this or `review` is required, and not both")
    if request.HasField("correct"):
        return lambda turn: finding_reviewed(turn, request.finding_index, request.correct)
    review = REVIEWS.read(request.review, "review")
    return lambda turn: reviewed(turn, review)


def read_selection(request: ledger_pb2.ListTurnsRequest) -> Selection:
    return Selection(
        conversation_id=checked_id("conversation_id", request.conversation_id, required=False),
        model=checked_id("model", request.model, required=False),
        slug=checked_id("slug", request.slug, required=False),
        start_time=read_time(request, "start_time"),
        end_time=read_time(request, "end_time"),
        subset=SUBSETS.read(request.subset, "subset"),
        reviewed=request.reviewed if request.HasField("reviewed") else None,
        fates=tuple(filter(None, (FATES.read(fate, "fates") for fate in request.fates))),
    )


def read_counted(request: stats_pb2.GetStatsRequest) -> Selection:
    return Selection(
        model=checked_id("model", request.model, required=False),
        start_time=read_time(request, "start_time"),
        end_time=read_time(request, "end_time"),
    )


def read_policy_change(request: policy_pb2.UpdatePolicyRequest) -> tuple[dict[str, Any], set[str]]:
    """The fields to set, and those to put back to their defaults."""
    given: dict[str, Any] = {field.name: value for field, value in request.policy.ListFields()}
    if "models" in given:
        given["models"] = [Model(m.name, m.cost, m.fit_for_private) for m in given["models"]]
    known = set(policy_pb2.Policy.DESCRIPTOR.fields_by_name)
    paths = set(request.update_mask.paths)
    named = known if paths == {"*"} else paths or set(given)
    if unknown := named - known:
        raise InvalidField("update_mask", f"a policy has no field {min(unknown)[:100]!r}")
    return {name: given[name] for name in named & given.keys()}, named - given.keys()


def _attempt(number: int) -> int:
    if number < 0:
        raise InvalidField("attempt", "must not be negative")
    return number


def _unchecked(number: int) -> UncheckedReason:
    if reason := UNCHECKED.read(number, "assessment.unchecked"):
        return reason
    raise InvalidField("assessment.unchecked", "must name a reason")


def _finding(message: assessment_pb2.Finding) -> LedgerFinding:
    slug = checked_id("assessment.findings.slug", message.slug)
    evidence, coaching = without_nul(message.evidence), without_nul(message.coaching)
    return LedgerFinding(slug, message.retries, message.start, message.end, evidence, coaching)


def _write(call: tool_pb2.ToolCall) -> WriteCall:
    arguments = without_nul(call.arguments) if len(call.arguments) <= LONGEST_ARGUMENTS else ""
    succeeded = call.outcome == tool_pb2.TOOL_OUTCOME_SUCCEEDED
    return WriteCall(without_nul(call.id), without_nul(call.name), succeeded, arguments)
