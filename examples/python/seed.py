"""Stores a tool, a rule and a note. Running it again changes nothing."""

import json

from trueloom.client import Client
from trueloom.recall.v1.note_pb2 import NewNote
from trueloom.recall.v1.note_requests_pb2 import CreateNoteRequest
from trueloom.tailor.v1.catalogue_pb2 import ImportToolsRequest
from trueloom.tailor.v1.rules_pb2 import ImportRulesRequest, Rule
from trueloom.type.v1.context_pb2 import TurnContext

GET_ORDER = {
    "name": "get_order",
    "description": "Look up where an order is and when it arrives.",
    "annotations": {"readOnlyHint": True},
    "inputSchema": {"type": "object", "properties": {"number": {"type": "integer"}}},
}
RULE = Rule(id="arrival-day", text="When asked where an order is, give the day that it arrives.")
NOTE = NewNote(source_id="parcels", text="My parcels go to the side door.")


async def seed(loom: Client) -> None:
    await loom.tailor.ImportTools(ImportToolsRequest(definitions=[json.dumps(GET_ORDER)]))
    await loom.tailor.ImportRules(ImportRulesRequest(rules=[RULE]))
    ada = TurnContext(actor_id="ada")
    await loom.recall.CreateNote(
        CreateNoteRequest(context=ada, note=NOTE, personal=True, commit=True)
    )
