"""What a turn tells its caller. Most of it is the services' own messages."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from trueloom.formats.tools import ToolCall
from trueloom.gate.v1.verdict_pb2 import Hold, Verdict
from trueloom.recall.v1.context_pb2 import ComposeContextResponse
from trueloom.recall.v1.search_pb2 import SearchNotesResponse
from trueloom.retry.v1.router_pb2 import RouteTurnResponse
from trueloom.tailor.v1.turn_pb2 import FitTurnResponse
from trueloom.type.v1.ticket_pb2 import Ticket


@dataclass(frozen=True, slots=True)
class Skipped:
    """A part of the turn that did not happen. The turn went on without it."""

    part: str
    """One of route, fit, recall, gate, coach, retry, steps and report."""
    reason: str


Event = (
    str
    | RouteTurnResponse
    | FitTurnResponse
    | ComposeContextResponse
    | SearchNotesResponse
    | Hold
    | ToolCall
    | Verdict
    | Ticket
    | Skipped
)
Emit = Callable[[Event], Awaitable[None]]
