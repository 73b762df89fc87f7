"""Translates the `type.v1` messages that several services read or write."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from enum import Enum
from typing import Any, Generic, TypeVar

from google.protobuf.timestamp_pb2 import Timestamp

from trueloom.formats.activity import Activity
from trueloom.formats.tools import Tool, ToolAnnotations, ToolCall, ToolOutcome
from trueloom.runtime.context import Origin, TurnContext, is_private_ticket
from trueloom.runtime.errors import InvalidField
from trueloom.runtime.fields import checked_id
from trueloom.type.v1 import context_pb2, tool_pb2

E = TypeVar("E", bound=Enum)


class WireEnum(Generic[E]):
    """Pairs a domain enum with the proto enum whose values have the same names, after a prefix."""

    def __init__(self, domain: type[E], proto: Any) -> None:
        prefix = proto.Name(0).removesuffix("UNSPECIFIED")
        self._numbers: Mapping[E, int] = {m: proto.Value(prefix + m.name) for m in domain}
        self._members = {number: member for member, number in self._numbers.items()}

    def read(self, number: int, field: str) -> E | None:
        """The member, or None for UNSPECIFIED."""
        if number and number not in self._members:
            raise InvalidField(field, f"{number} is not a known value")
        return self._members.get(number)

    def write(self, member: E | None) -> Any:
        return 0 if member is None else self._numbers[member]


ORIGINS = WireEnum(Origin, context_pb2.Origin)
TOOL_OUTCOMES = WireEnum(ToolOutcome, tool_pb2.ToolOutcome)


def read_context(message: context_pb2.TurnContext, *, ids_required: bool = True) -> TurnContext:
    ticket, is_retry = message.ticket, message.HasField("ticket")
    origin = ORIGINS.read(message.origin, "context.origin") or Origin.HUMAN
    return TurnContext(
        checked_id("context.conversation_id", message.conversation_id, required=ids_required),
        checked_id("context.turn_id", message.turn_id, required=ids_required),
        checked_id("context.actor_id", message.actor_id, required=False),
        origin=Origin.RETRY if is_retry else origin,
        private=message.private or ticket.private or is_private_ticket(ticket.id),
        ticket_id=checked_id("context.ticket.id", ticket.id, required=is_retry),
        shared=message.shared,
    )


def read_tool(message: tool_pb2.Tool) -> Tool:
    hints = {field.name: value for field, value in message.annotations.ListFields()}
    return Tool(message.name, message.description, message.input_schema, ToolAnnotations(**hints))


def write_tool(tool: Tool) -> tool_pb2.Tool:
    annotated = tool.annotations != ToolAnnotations()
    return tool_pb2.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.input_schema,
        annotations=tool_pb2.ToolAnnotations(**asdict(tool.annotations)) if annotated else None,
    )


def read_tool_call(message: tool_pb2.ToolCall) -> ToolCall:
    outcome = TOOL_OUTCOMES.read(message.outcome, "outcome")
    return ToolCall(
        message.name, message.arguments, message.result, outcome, message.cut, message.id
    )


def write_tool_call(call: ToolCall) -> tool_pb2.ToolCall:
    return tool_pb2.ToolCall(
        id=call.id,
        name=call.name,
        arguments=call.arguments,
        result=call.result,
        outcome=TOOL_OUTCOMES.write(call.outcome),
        cut=call.cut,
    )


def activity_fields(activity: Activity) -> dict[str, Any]:
    """The fields of the ledger's `Activity` message."""
    return {
        "tools": map(write_tool, activity.tools),
        "calls": map(write_tool_call, activity.calls),
        "prior_calls": map(write_tool_call, activity.prior_calls),
        "omitted_calls": activity.omitted_calls,
    }


def read_time(message: Any, field: str) -> datetime | None:
    """The timestamp `field` of `message`, or None if it is not set."""
    if not message.HasField(field):
        return None
    try:
        moment: datetime = getattr(message, field).ToDatetime(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InvalidField(field, "is not a time between the years 1 and 9999") from None
    return moment


def write_time(moment: datetime | None) -> Timestamp | None:
    if moment is None:
        return None
    timestamp = Timestamp()
    timestamp.FromDatetime(moment)
    return timestamp
