"""Gives the events of a stream to the machine. The server and the client's stand-in share it."""

from trueloom.gate.stream.machine import Gate
from trueloom.gate.v1.gate_pb2 import StreamReplyRequest
from trueloom.runtime.errors import InvalidField, OutOfOrder
from trueloom.runtime.wire import TOOL_OUTCOMES, read_tool_call


def apply(gate: Gate, request: StreamReplyRequest) -> str:
    """Returns the text to show. `finish` is left to the caller, who must report before it."""
    match request.WhichOneof("event"):
        case "deltas":
            return gate.feed("".join(request.deltas.text))
        case "raw_delta":
            return gate.feed(request.raw_delta)
        case "tool_call":
            return gate.tool_call(read_tool_call(request.tool_call))
        case "tool_result":
            result = request.tool_result
            outcome = TOOL_OUTCOMES.read(result.outcome, "tool_result.outcome")
            return gate.tool_result(result.call_id, result.result, outcome, cut=result.cut)
        case "step_end":
            return gate.end_step()
        case "finish":
            return ""
        case "start":
            raise OutOfOrder("was sent twice; a stream carries one reply", field="start")
    raise InvalidField("event", "is not set")
