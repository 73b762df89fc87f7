"""Builds a turn's report to the retry service.

A report that is refused leaves a caught fault with no retry. So whatever retry would refuse is
refused here at the start of the turn, and whatever could swell the report is cut.
"""

from dataclasses import replace

from trueloom.formats.activity import Activity
from trueloom.gate.server import wire
from trueloom.gate.stream.characters import byte_length, first_bytes
from trueloom.gate.stream.machine import Gate
from trueloom.gate.stream.start import Limits, Start
from trueloom.gate.stream.verdict import Report
from trueloom.gate.v1 import events_pb2
from trueloom.retry.v1 import ledger_pb2
from trueloom.retry.v1.retry_pb2 import ReportTurnRequest
from trueloom.runtime.errors import InvalidField
from trueloom.runtime.fields import checked_id, checked_metadata
from trueloom.runtime.wire import activity_fields, read_context
from trueloom.type.v1 import assessment_pb2, context_pb2, ticket_pb2


class Draft:
    def __init__(self, message: events_pb2.Start, start: Start, limits: Limits) -> None:
        self._private = read_context(message.context).private
        prior = tuple(start.prior_tool_calls[-limits.tool_calls :])
        self._offer = Activity(tuple(start.tools), prior_calls=prior)
        self._request = ReportTurnRequest(
            context=_with_bare_ticket(message.context),
            attempt=start.attempt,
            model=checked_id("start.model", message.model, required=False),
            task=checked_id("start.task", message.task, required=False),
            mode=wire.MODES.write(start.mode),
            user_message=first_bytes(start.user_message, limits.turn_bytes),
            metadata=checked_metadata("start.metadata", message.metadata),
            can_correct=message.can_correct,
        )

    def completed(
        self, gate: Gate, report: Report, assessment: assessment_pb2.Assessment
    ) -> ReportTurnRequest:
        request = self._request
        request.assessment.CopyFrom(assessment)
        request.action = wire.ACTIONS.write(report.action)
        request.reply = report.reply
        request.shown_bytes = min(gate.shown_bytes, byte_length(report.reply))
        request.blocked = report.blocked
        request.fault_shown = report.fault_shown
        request.fallback = report.fallback
        if not self._private:
            kept = replace(self._offer, calls=gate.calls).to_keep()
            request.activity.CopyFrom(ledger_pb2.Activity(**activity_fields(kept)))
        return request


def _with_bare_ticket(given: context_pb2.TurnContext) -> context_pb2.TurnContext:
    """Retry has the rest of the ticket already."""
    ticket, context = given.ticket, context_pb2.TurnContext()
    if ticket.conversation_id not in ("", given.conversation_id):
        raise InvalidField("context.conversation_id", "is not the ticket's conversation")
    if ticket.turn_id == given.turn_id:
        raise InvalidField("context.turn_id", "a retry needs a turn id of its own")
    context.CopyFrom(given)
    if ticket.id:
        token = checked_id("context.ticket.lease_token", ticket.lease_token, required=False)
        bare = ticket_pb2.Ticket(id=ticket.id, private=ticket.private, lease_token=token)
        context.ticket.CopyFrom(bare)
    return context
