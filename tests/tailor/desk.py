"""A small office's tools and rules, and a short way to call tailor."""

import json
import uuid

from trueloom.tailor.v1 import catalogue_pb2, lanes_pb2, rules_pb2, turn_pb2
from trueloom.tailor.v1.tailor_pb2_grpc import TailorServiceStub

TOOLS = [
    {"name": name, "description": description, "inputSchema": {"type": "object"}}
    for name, description in {
        "get_weather": "Get the current weather and forecast for a city.",
        "send_email": "Send an email to a recipient.",
        "create_calendar_event": "Add an event to the calendar.",
        "lookup_order": "Look up the status of a customer order.",
        "convert_currency": "Convert an amount between two currencies.",
        "search_logs": "Search server logs for errors, timeouts and failed requests.",
    }.items()
]
RULES = [
    {"id": "refunds", "text": "Refunds above $200 need a manager's approval."},
    {"id": "medical", "text": "Never give medical advice. Refer the person to a doctor."},
    {"id": "discounts", "text": "Never offer a discount of more than 15%."},
]
WEATHER = "What is the weather forecast for Oslo?"
REFUND = "I want a refund of $450"


def turn(conversation=None, **fields):
    new_id = uuid.uuid4().hex
    return {"conversation_id": conversation or new_id, "turn_id": new_id, **fields}


def names(fitted):
    return [tool.name for tool in sorted(fitted.tools, key=lambda tool: tool.rank)]


def rule_ids(fitted):
    return [chosen.rule.id for chosen in fitted.sermon]


class Desk:
    """`desk.ListRules(page_size=1)` makes that call as the tenant's admin."""

    def __init__(self, channel, tenant):
        self._stub, self.tenant = TailorServiceStub(channel), tenant

    def __getattr__(self, method):
        modules = (turn_pb2, catalogue_pb2, rules_pb2, lanes_pb2)
        (request,) = filter(None, (getattr(m, f"{method}Request", None) for m in modules))
        call = getattr(self._stub, method)
        return lambda **fields: call(request(**fields), metadata=self.tenant.admin, timeout=120)

    def stock(self, tools=TOOLS, **fields):
        return self.ImportTools(definitions=[json.dumps(tool) for tool in tools], **fields)

    def fit(self, message, context=None, **fields):
        return self.FitTurn(user_message=message, context=context or turn(), **fields)

    def play(self, message, *called, context=None):
        """A whole turn, in which the agent calls these tools."""
        context = context or turn()
        self.fit(message, context)
        return self.ReportToolUse(context=context, tool_calls=[{"name": name} for name in called])

    def learned_lanes(self):
        return [lane for lane in self.ListLanes().lanes if lane.kind == lanes_pb2.LANE_KIND_LEARNED]
