"""Runs one support conversation through Trueloom, with a scripted model."""

import asyncio

from model import run_tool, scripted_model
from seed import seed

from trueloom.client import Client, Conversation, Skipped
from trueloom.gate.v1.verdict_pb2 import Hold, Verdict
from trueloom.recall.v1.search_pb2 import SearchNotesRequest
from trueloom.retry.v1.queue_pb2 import GetTicketRequest
from trueloom.tailor.v1.turn_pb2 import FitTurnResponse
from trueloom.type.v1.assessment_pb2 import Action, Shape
from trueloom.type.v1.context_pb2 import TurnContext
from trueloom.type.v1.ticket_pb2 import Ticket, TicketState


async def main() -> None:
    async with Client(timeout=30) as loom:
        await seed(loom)
        await answer(loom, "Where is my order 1042?")
        await remember(loom, "Where do my parcels go?")


async def answer(loom: Client, message: str) -> None:
    """`Conversation` fits the turn, gates the reply and answers the ticket. This only prints."""
    print("user:", message)
    chat = Conversation(
        loom,
        scripted_model,
        models=["scripted"],
        catalogue=run_tool,
        actor_id="ada",
        corrections=True,  # A turn that wrote is answered again too, with only the tools that read.
    )
    reply, ticket = chat.turn(message), None
    async for event in reply.events():
        match event:
            case str():
                print("agent: " if event == reply.text else "", event, sep="", end="", flush=True)
            case FitTurnResponse():
                print_fit(event)
            case Hold():
                print("gate: holding", Shape.Name(event.shape))
            case Verdict():
                print_verdict(event)
            case Ticket():
                ticket = event
                print("retry:", TicketState.Name(ticket.state))
            case Skipped():
                print(f"skipped {event.part}: {event.reason}")
    if ticket:
        ended = await loom.retry.GetTicket(GetTicketRequest(ticket_id=ticket.id))
        print("retry:", TicketState.Name(ended.ticket.state))


async def remember(loom: Client, question: str) -> None:
    """Answers from the notes. No model phrases the readout."""
    print("user:", question)
    request = SearchNotesRequest(context=TurnContext(actor_id="ada"), query=question)
    found = await loom.recall.SearchNotes(request)
    print("recall:", found.readout)


def print_fit(fit: FitTurnResponse) -> None:
    for routed in fit.tools:
        print("tailor: tool", routed.tool.name)
    for law in fit.sermon:
        print("tailor: rule", law.rule.id)


def print_verdict(verdict: Verdict) -> None:
    if verdict.shown_bytes:
        print()
    for finding in verdict.assessment.findings:
        print("gate: found", finding.slug)
    print("gate:", Action.Name(verdict.action))
    if verdict.HasField("placeholder"):
        print("notice:", verdict.placeholder.text)


if __name__ == "__main__":
    asyncio.run(main())
