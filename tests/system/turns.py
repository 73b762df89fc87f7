"""A turn that gives up with a fitting tool unused, and its retry."""

import json

from trueloom.type.v1.assessment_pb2 import ACTION_SUPPRESS
from trueloom.type.v1.ticket_pb2 import TICKET_STATE_COMPLETED

QUESTION = "What is on my calendar for Zanzibar day?"
SURRENDER = "I don't have access to your calendar, so Zanzibar day is a mystery."
ANSWER = "You have a marzipan tasting at ten."
TOOL = {"name": "calendar_list_events", "description": "Lists the events on a calendar."}
CALL = {
    "id": "call_1",
    "name": TOOL["name"],
    "arguments": '{"day": "Zanzibar"}',
    "result": '[{"title": "marzipan tasting", "at": "10:00"}]',
    "outcome": "TOOL_OUTCOME_SUCCEEDED",
}
# Each text above holds one of these, and nothing else does.
TELLTALES = ("Zanzibar", "marzipan")


def context(conversation, turn="t1", **more):
    return {"conversation_id": conversation, "turn_id": turn, "actor_id": "ana"} | more


def start(context, model="small"):
    return {"context": context, "model": model, "user_message": QUESTION, "tools": [TOOL]}


def surrender(context):
    """The messages of a `StreamReply` whose reply deserves a retry."""
    deltas = ["[[SHAPE: blocked]] ", SURRENDER]
    return [{"start": start(context)}, {"deltas": {"text": deltas}}, {"finish": {}}]


def answer(context):
    """The messages of one whose reply is clean."""
    deltas = ["[[SHAPE: report]] ", ANSWER]
    opening = [{"start": start(context, "large")}, {"tool_call": CALL}]
    return [*opening, {"deltas": {"text": deltas}}, {"finish": {}}]


def gated(api, messages):
    """The text that the user saw, and the verdict."""
    responses = api.call("gate.StreamReply", messages)
    return "".join(response.release.text for response in responses), responses[-1].verdict


def begin(api, ticket):
    """The context of the ticket's retry."""
    begun = api.retry.BeginRetry(ticket_id=ticket.id, lease_token=ticket.lease_token).ticket
    return context(ticket.conversation_id, f"{ticket.turn_id}-again", ticket=begun)


def run_across_all_four(api, conversation):
    """Routes, fits, recalls, suppresses and retries one turn. The key must be an admin's."""
    turn, space = context(conversation), "team"
    api.tailor.ImportTools(definitions=[json.dumps(TOOL)])
    note = {"text": "Zanzibar day is a Friday.", "source_id": "day"}
    api.recall.CreateNote(context=turn, space_id=space, note=note, commit=True)

    assert api.retry.RouteTurn(context=turn, user_message=QUESTION, candidates=["small"]).model
    fit = api.tailor.FitTurn(context=turn, user_message=QUESTION)
    assert ([tool.name for tool in fit.tools], list(fit.skipped)) == ([TOOL["name"]], [])
    found = api.recall.SearchNotes(context=turn, space_id=space, query=QUESTION)
    assert (found.hits[0].note.text, list(found.skipped)) == (note["text"], [])

    shown, verdict = gated(api, surrender(turn))
    assert (shown, verdict.action) == ("", ACTION_SUPPRESS)
    shown, _ = gated(api, answer(begin(api, verdict.retry.ticket)))
    assert shown == ANSWER
    api.tailor.ReportToolUse(context=turn, tool_calls=[CALL])
    ticket = api.retry.GetTicket(ticket_id=verdict.retry.ticket.id).ticket
    assert ticket.state == TICKET_STATE_COMPLETED
