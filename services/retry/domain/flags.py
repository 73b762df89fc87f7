"""Rules on a person's own complaint. No cap, kill switch or side effect stands in its way."""

from dataclasses import replace

from trueloom.retry.domain.conversation import ConversationState, Decision, LedgerRuling
from trueloom.retry.domain.experience import Lesson
from trueloom.retry.domain.grants import Grantor
from trueloom.retry.domain.ticket import Holder
from trueloom.retry.domain.turn import LedgerTurn
from trueloom.retry.domain.verdict import GateMode, Reason
from trueloom.runtime.context import Origin


def rule_on_flag(
    turn: LedgerTurn, complaint: str, conversation: ConversationState, grantor: Grantor
) -> LedgerRuling:
    """`turn` is the last recorded attempt."""
    ticket = conversation.ticket_for(turn.turn_id)
    noted = LedgerRuling(
        Decision(Reason.ALREADY_RETRIED),
        amended_turn=replace(turn, flagged=True),
        lesson=_lesson_of_flag(turn),
    )
    if ticket and ticket.flagged and (ticket.held or ticket.has_begun):
        return replace(noted, decision=Decision.repeated(ticket, Holder.FLAG))
    if ticket and ticket.has_begun:
        return replace(noted, tickets=(replace(ticket, flagged=True),))
    if reason := _refusal(turn, grantor):
        return replace(noted, decision=Decision(reason))
    granted = grantor.for_flag(turn, complaint, conversation.now, unbegun=ticket)
    return replace(noted, decision=Decision(Reason.SCHEDULED, granted), tickets=(granted,))


def _refusal(turn: LedgerTurn, grantor: Grantor) -> Reason | None:
    if turn.origin is Origin.RETRY:
        return Reason.NOT_HUMAN
    if turn.mode is GateMode.SHADOW:
        return Reason.SHADOW
    if grantor.policy.has_no_model_for(private=turn.private):
        return Reason.NO_PRIVATE_MODEL
    return None


def _lesson_of_flag(turn: LedgerTurn) -> Lesson | None:
    """A fault against the model, once, where the router had been told that the reply was good."""
    lesson = turn.lesson()
    if lesson and lesson.clean and not turn.flagged:
        return replace(lesson, clean=False, sentinel_followed=None)
    return None
