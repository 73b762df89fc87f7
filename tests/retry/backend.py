"""A backend's side of the retry API, with short ways to say the usual things."""

import uuid

from google.protobuf.message_factory import GetMessageClass

from trueloom.retry.service import DESCRIPTOR
from trueloom.retry.v1.retry_pb2_grpc import RetryServiceStub
from trueloom.type.v1.ticket_pb2 import RetryReason, TicketState

DEFLECTION = {
    "slug": "operator_deflection",
    "start": 0,
    "end": 14,
    "evidence": "read_file was on offer",
    "coaching": "Open config.yaml yourself.",
    "retries": True,
}
REFUND = {
    "id": "call_1",
    "name": "refund",
    "arguments": '{"order": "A-7"}',
    "outcome": "TOOL_OUTCOME_SUCCEEDED",
}


def reason(decision):
    return RetryReason.Name(decision.reason).removeprefix("RETRY_REASON_").lower()


def state(ticket):
    return TicketState.Name(ticket.state).removeprefix("TICKET_STATE_").lower()


class Backend:
    """`backend.GetTicket(ticket_id=...)` makes any call from its request's fields."""

    def __init__(self, channel, tenant, **options):
        self.channel, self.tenant = channel, tenant
        self._stub = RetryServiceStub(channel)
        self._options = {"metadata": tenant.admin, "timeout": 60} | options

    def __getattr__(self, rpc):
        request = GetMessageClass(DESCRIPTOR.methods_by_name[rpc].input_type)
        return lambda **fields: getattr(self._stub, rpc)(request(**fields), **self._options)

    def report(self, turn, *, conversation="c", context=None, assessment=None, **fields):
        return self.ReportTurn(
            context={"conversation_id": conversation, "turn_id": turn} | (context or {}),
            assessment={"score": 1, "sentinel_followed": True} | (assessment or {}),
            **{"model": "small", "user_message": "Check the port.", "reply": "8080."} | fields,
        ).decision

    def report_fault(self, turn, *, assessment=None, **fields):
        assessment = {"score": 0.2, "findings": [DEFLECTION]} | (assessment or {})
        fields = {"action": "ACTION_SUPPRESS", "reply": "Which file is it?"} | fields
        return self.report(turn, assessment=assessment, **fields)

    def grant(self, turn="t1", **fields):
        decision = self.report_fault(turn, **fields)
        assert reason(decision) == "scheduled"
        return decision.ticket

    def flag(self, turn, *, conversation="c", private=False, **fields):
        context = {"conversation_id": conversation, "turn_id": turn, "private": private}
        return self.FlagTurn(context=context, **fields)

    def begin(self, ticket, request_id=None):
        request_id = uuid.uuid4().hex if request_id is None else request_id
        return self.BeginRetry(**_lease(ticket), request_id=request_id).ticket

    def extend(self, ticket):
        return self.ExtendLease(**_lease(ticket)).ticket

    def release(self, ticket, **fields):
        return self.ReleaseLease(**_lease(ticket), **fields).ticket

    def answer(self, ticket, turn="r1", *, faulty=False, **fields):
        """Reports the retry of a begun ticket."""
        fields = {"model": "large", "conversation": ticket.conversation_id} | fields
        report = self.report_fault if faulty else self.report
        return report(turn, context={"ticket": ticket}, **fields)

    def route(self, turn="t1", *, context=None, **fields):
        context = {"conversation_id": "c", "turn_id": turn} | (context or {})
        return self.RouteTurn(context=context, **fields)

    def state_of(self, ticket):
        return state(self.GetTicket(ticket_id=ticket.id).ticket)

    def turn(self, turn, conversation="c", **fields):
        return self.GetTurn(conversation_id=conversation, turn_id=turn, **fields).turn

    def set_policy(self, **fields):
        return self.UpdatePolicy(policy=fields).policy


def _lease(ticket):
    return {"ticket_id": ticket.id, "lease_token": ticket.lease_token}
