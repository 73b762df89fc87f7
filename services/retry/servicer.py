"""`RetryService`: each method reads its request, makes one call and writes the answer."""

from dataclasses import dataclass

from trueloom.retry.operations.deciding import Decider
from trueloom.retry.operations.erasing import LedgerEraser
from trueloom.retry.operations.queue import Queue
from trueloom.retry.operations.records import Records
from trueloom.retry.operations.routing import Routing
from trueloom.retry.traces import current_traceparent
from trueloom.retry.v1 import ledger_pb2, policy_pb2, queue_pb2, retry_pb2, router_pb2, stats_pb2
from trueloom.retry.wire import requests, responses
from trueloom.retry.wire.enums import BUCKETS, STATES
from trueloom.runtime.calls import Call
from trueloom.runtime.fields import checked_id, without_nul
from trueloom.runtime.offloading import read_off_loop
from trueloom.runtime.paging import read_page
from trueloom.runtime.seats import long_poll
from trueloom.runtime.wire import read_context


@dataclass(frozen=True, slots=True)
class RetryServicer:
    routing: Routing
    decider: Decider
    queue: Queue
    records: Records
    eraser: LedgerEraser

    async def RouteTurn(
        self, request: router_pb2.RouteTurnRequest, call: Call
    ) -> router_pb2.RouteTurnResponse:
        routed = await self.routing.route(call.tenant, requests.read_route_request(request))
        return responses.write_routed(routed)

    async def ReportTurn(
        self, request: retry_pb2.ReportTurnRequest, call: Call
    ) -> retry_pb2.ReportTurnResponse:
        traceparent = current_traceparent()
        report = await read_off_loop(request, lambda: requests.read_report(request, traceparent))
        decision = await self.decider.report(call.tenant, report)
        return retry_pb2.ReportTurnResponse(decision=responses.write_decision(decision))

    async def FlagTurn(
        self, request: retry_pb2.FlagTurnRequest, call: Call
    ) -> retry_pb2.FlagTurnResponse:
        context, complaint = read_context(request.context), without_nul(request.complaint)
        decision, ticket_id = await self.decider.flag(call.tenant, context, complaint)
        return retry_pb2.FlagTurnResponse(
            decision=responses.write_decision(decision), ticket_id=ticket_id
        )

    async def ReviewTurn(
        self, request: ledger_pb2.ReviewTurnRequest, call: Call
    ) -> ledger_pb2.ReviewTurnResponse:
        key, judge = requests.read_turn_key(request), requests.read_review(request)
        turn = await self.records.review(call.tenant, key, judge)
        return ledger_pb2.ReviewTurnResponse(turn=responses.write_turn(turn))

    async def GetTurn(
        self, request: ledger_pb2.GetTurnRequest, call: Call
    ) -> ledger_pb2.GetTurnResponse:
        turn = await self.records.turn(call.tenant, requests.read_turn_key(request))
        return ledger_pb2.GetTurnResponse(turn=responses.write_turn(turn))

    async def ListTurns(
        self, request: ledger_pb2.ListTurnsRequest, call: Call
    ) -> ledger_pb2.ListTurnsResponse:
        selection = requests.read_selection(request)
        page = read_page(request.page_size, request.page_token, "turns", selection)
        turns, token = await self.records.turns(
            call.tenant, page, selection, with_activity=request.with_activity
        )
        return ledger_pb2.ListTurnsResponse(
            turns=map(responses.write_turn, turns), next_page_token=token
        )

    @long_poll
    async def ClaimTickets(
        self, request: queue_pb2.ClaimTicketsRequest, call: Call
    ) -> queue_pb2.ClaimTicketsResponse:
        tickets = await self.queue.claim(call.tenant, requests.read_claim(request))
        return queue_pb2.ClaimTicketsResponse(tickets=map(responses.write_lease, tickets))

    async def BeginRetry(
        self, request: queue_pb2.BeginRetryRequest, call: Call
    ) -> queue_pb2.BeginRetryResponse:
        request_id = checked_id("request_id", request.request_id, required=False)
        ticket = await self.queue.begin(call.tenant, *requests.read_lease(request), request_id)
        return queue_pb2.BeginRetryResponse(ticket=responses.write_lease(ticket))

    async def ExtendLease(
        self, request: queue_pb2.ExtendLeaseRequest, call: Call
    ) -> queue_pb2.ExtendLeaseResponse:
        ticket = await self.queue.extend(call.tenant, *requests.read_lease(request))
        return queue_pb2.ExtendLeaseResponse(ticket=responses.write_lease(ticket))

    async def ReleaseLease(
        self, request: queue_pb2.ReleaseLeaseRequest, call: Call
    ) -> queue_pb2.ReleaseLeaseResponse:
        ticket_id, token = requests.read_lease(request)
        ticket = await self.queue.release(call.tenant, ticket_id, token, fail=request.fail)
        return queue_pb2.ReleaseLeaseResponse(ticket=responses.write_ticket(ticket))

    async def GetTicket(
        self, request: queue_pb2.GetTicketRequest, call: Call
    ) -> queue_pb2.GetTicketResponse:
        ticket = await self.queue.get(call.tenant, checked_id("ticket_id", request.ticket_id))
        return queue_pb2.GetTicketResponse(ticket=responses.write_ticket(ticket))

    async def ListTickets(
        self, request: queue_pb2.ListTicketsRequest, call: Call
    ) -> queue_pb2.ListTicketsResponse:
        conversation_id = checked_id("conversation_id", request.conversation_id, required=False)
        state = STATES.read(request.state, "state")
        page = read_page(request.page_size, request.page_token, "tickets", conversation_id, state)
        tickets, token = await self.records.tickets(
            call.tenant, page, conversation_id=conversation_id, state=state
        )
        return queue_pb2.ListTicketsResponse(
            tickets=map(responses.write_ticket, tickets), next_page_token=token
        )

    async def GetStats(
        self, request: stats_pb2.GetStatsRequest, call: Call
    ) -> stats_pb2.GetStatsResponse:
        selection, bucket = requests.read_counted(request), BUCKETS.read(request.bucket, "bucket")
        return responses.write_stats(await self.records.stats(call.tenant, selection, bucket))

    async def GetPolicy(
        self, _: policy_pb2.GetPolicyRequest, call: Call
    ) -> policy_pb2.GetPolicyResponse:
        policy = await self.records.policy(call.tenant)
        return policy_pb2.GetPolicyResponse(policy=responses.write_policy(policy))

    async def UpdatePolicy(
        self, request: policy_pb2.UpdatePolicyRequest, call: Call
    ) -> policy_pb2.UpdatePolicyResponse:
        overrides, cleared = requests.read_policy_change(request)
        policy = await self.records.update_policy(call.tenant, overrides, cleared)
        return policy_pb2.UpdatePolicyResponse(policy=responses.write_policy(policy))

    async def EraseConversation(
        self, request: ledger_pb2.EraseConversationRequest, call: Call
    ) -> ledger_pb2.EraseConversationResponse:
        conversation_id = checked_id("conversation_id", request.conversation_id)
        turns, tickets = await self.eraser.erase_conversation(call.tenant, conversation_id)
        return ledger_pb2.EraseConversationResponse(erased_turns=turns, cancelled_tickets=tickets)

    async def EraseActor(
        self, request: ledger_pb2.EraseActorRequest, call: Call
    ) -> ledger_pb2.EraseActorResponse:
        actor_id = checked_id("actor_id", request.actor_id)
        turns, tickets = await self.eraser.erase_actor(call.tenant, actor_id)
        return ledger_pb2.EraseActorResponse(erased_turns=turns, cancelled_tickets=tickets)
