"""Rules on a reported reply: whether it earns an automatic retry, and what else it settles."""

from dataclasses import dataclass, replace

from trueloom.retry.domain.conversation import ConversationState, Decision, LedgerRuling
from trueloom.retry.domain.grants import Grantor
from trueloom.retry.domain.policy import RetryPolicy
from trueloom.retry.domain.ticket import Holder, Ticket
from trueloom.retry.domain.turn import LedgerTurn
from trueloom.retry.domain.verdict import GateAction, GateMode, Reason
from trueloom.runtime.context import Origin
from trueloom.runtime.errors import AlreadyExists


@dataclass(frozen=True, slots=True)
class TurnReport:
    turn: LedgerTurn
    # On a retry: the ticket that it answers, and the lease token if the caller passed that on.
    ticket_id: str = ""
    lease_token: str = ""
    # The gate gave up waiting for us, and has shown the reply or its fallback.
    delivered: bool = False
    # The caller can answer again with no tool that may write.
    can_correct: bool = False
    failed_writes: tuple[str, ...] = ()
    # The conversation's other turns may be other people's.
    shared: bool = False


def plain_reason(turn: LedgerTurn) -> Reason | None:
    """Why a turn gets no retry whatever the policy and the past, if there is such a reason."""
    if not turn.faults:
        return Reason.NO_FAULT
    if turn.interrupted:
        return Reason.INTERRUPTED
    if turn.mode is GateMode.SHADOW:
        return Reason.SHADOW
    if turn.action is GateAction.COACH:
        return Reason.COACHING
    if turn.origin is not Origin.HUMAN:
        return Reason.NOT_HUMAN
    return None


def reason_in(
    conversation: ConversationState,
    turn: LedgerTurn,
    policy: RetryPolicy,
    *,
    can_correct: bool = False,
) -> Reason:
    """The guards that need the policy or the past."""
    if conversation.ticket_for(turn.turn_id):
        return Reason.ALREADY_RETRIED
    if conversation.overtaken:
        return Reason.SUPERSEDED
    if not policy.auto_retry:
        return Reason.DISABLED
    if turn.writes and not (policy.retry_after_writes or can_correct):
        return Reason.SIDE_EFFECTS
    if policy.has_no_model_for(private=turn.private):
        return Reason.NO_PRIVATE_MODEL
    if conversation.recent_grants >= policy.cap:
        return Reason.CAPPED
    return Reason.SCHEDULED


def rule_plainly(report: TurnReport) -> LedgerTurn | None:
    """The turn to record, if the ruling is the same in any conversation with no open ticket."""
    turn = report.turn
    if report.ticket_id or report.delivered or turn.attempt > 1:
        return None
    reason = plain_reason(turn)
    return _decided(turn.fit_to_keep(), reason) if reason else None


def rule_on_report(
    report: TurnReport, conversation: ConversationState, answered: Ticket | None, grantor: Grantor
) -> LedgerRuling:
    """`answered` is the stored ticket that the report names, if it names one."""
    turn = _inherit(report.turn, conversation, answered).fit_to_keep()
    if report.delivered:
        turn = _shown(turn)
    tickets = [answered.answered_by(turn, report.lease_token, conversation.now)] if answered else []

    recorded = next((t for t in conversation.attempts if t.attempt == turn.attempt), None)
    if recorded and recorded.auto_retry_of != turn.auto_retry_of:
        raise AlreadyExists("is the id of another turn", field="context.turn_id")
    if recorded and report.delivered:
        return _delivered_after_all(recorded, conversation, tickets)
    if recorded:
        return LedgerRuling(_answer_again(recorded, report, conversation))

    # A report sent again after an outage may be older than the turns that hold tickets now.
    if turn.origin is Origin.HUMAN and not (report.delivered or report.shared):
        tickets += conversation.moved_on_to(turn.turn_id)
    if report.shared:
        conversation = replace(conversation, overtaken=False)
    reason = plain_reason(turn) or (
        Reason.SUPERSEDED
        if report.delivered
        else reason_in(conversation, turn, grantor.policy, can_correct=report.can_correct)
    )
    granted = None
    if reason is Reason.SCHEDULED:
        granted = grantor.for_fault(turn, report.failed_writes, conversation.now)
    return LedgerRuling(
        Decision(reason, granted),
        new_turn=_decided(turn, reason),
        tickets=(*tickets, granted) if granted else tuple(tickets),
        lesson=turn.lesson(answered.failed_model if answered else None),
    )


def _inherit(
    turn: LedgerTurn, conversation: ConversationState, answered: Ticket | None
) -> LedgerTurn:
    """What is stored of a turn's privacy, origin and writes outranks what its caller says."""
    for earlier in conversation.attempts:
        listed = {(write.id, write.name) for write in turn.writes}
        unlisted = [write for write in earlier.writes if (write.id, write.name) not in listed]
        turn = replace(
            turn,
            private=turn.private or earlier.private,
            origin=turn.origin if earlier.origin is Origin.HUMAN else earlier.origin,
            auto_retry_of=earlier.auto_retry_of,
            writes=(*unlisted, *turn.writes),
        )
    if answered:
        private = turn.private or answered.private
        turn = replace(turn, private=private, origin=Origin.RETRY, auto_retry_of=answered.turn_id)
    return turn


def _answer_again(
    recorded: LedgerTurn, report: TurnReport, conversation: ConversationState
) -> Decision:
    if recorded.slugs != report.turn.slugs:
        # The old answer could have a good reply suppressed, so a reused id must not get it.
        raise AlreadyExists("was reported before with other findings", field="context.turn_id")
    if recorded.reason is not Reason.SCHEDULED:
        return Decision(recorded.reason)
    ticket = conversation.ticket_for(recorded.turn_id)
    if ticket and ticket.correction and not report.can_correct:
        return Decision(Reason.ALREADY_RETRIED)
    return Decision.repeated(ticket, Holder.REPORT)


def _delivered_after_all(
    recorded: LedgerTurn, conversation: ConversationState, tickets: list[Ticket]
) -> LedgerRuling:
    """Voids a grant that the gate never heard of, unless it has begun or a person asked for it."""
    turn, reason = _shown(recorded), recorded.reason
    ticket = conversation.ticket_for(turn.turn_id)
    if reason is Reason.SCHEDULED and ticket and not (ticket.has_begun or ticket.flagged):
        tickets = [*tickets, ticket.superseded(conversation.now)]
        turn, reason = replace(turn, reason=Reason.SUPERSEDED), Reason.SUPERSEDED
    elif reason is Reason.SCHEDULED:
        reason = Reason.ALREADY_RETRIED
    return LedgerRuling(Decision(reason), amended_turn=turn, tickets=tuple(tickets))


def _decided(turn: LedgerTurn, reason: Reason) -> LedgerTurn:
    if turn.action is GateAction.SUPPRESS and reason is not Reason.SCHEDULED:
        turn = _shown(turn)
    return turn if turn.reason is reason else replace(turn, reason=reason)


def _shown(turn: LedgerTurn) -> LedgerTurn:
    """Blocked text is never shown. In shadow mode the action is what would have happened."""
    return (
        turn
        if turn.blocked or turn.mode is GateMode.SHADOW
        else replace(turn, action=GateAction.DELIVER)
    )
