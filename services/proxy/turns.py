"""Reads what the gate needs to know out of a request."""

from dataclasses import dataclass, replace

from trueloom.client.history import spoken
from trueloom.client.messages import calls_in, from_user
from trueloom.client.starts import new_start
from trueloom.client.transcripts import read_context
from trueloom.formats.tools import Api, ToolCall, ToolOutcome
from trueloom.gate import Mode
from trueloom.gate.server.wire import MODES
from trueloom.gate.v1.events_pb2 import Start
from trueloom.proxy.apis.requests import ModelRequest
from trueloom.proxy.identity import Identity
from trueloom.type.v1.context_pb2 import ORIGIN_CONTINUATION


@dataclass(frozen=True, slots=True)
class TurnDefaults:
    mode: Mode
    preview: Mode
    asks_for_markers: bool


@dataclass(frozen=True, slots=True)
class ProxiedTurn:
    """A turn as far as one request shows it. Each step of a tool loop is gated as a turn."""

    api: Api
    start: Start
    calls: list[ToolCall]
    """Those made since the user last wrote."""
    calls_unseen: bool
    """There may have been more of them, which only the provider knows."""
    chained: bool
    """The caller names an earlier response in place of sending the history."""


def read_turn(request: ModelRequest, identity: Identity, defaults: TurnDefaults) -> ProxiedTurn:
    try:
        (prompts, messages), misread = read_context(request.messages), False
    except ValueError:  # Providers add kinds of item, and one of those must not turn the gate off.
        (prompts, messages), misread = read_context(filter(_is_readable, request.messages)), True
    system = "\n\n".join(filter(None, [from_user(request.system).text, *prompts]))
    said = [at for at, message in enumerate(messages) if message.role == "user"]
    last = said[-1] if said else 0
    while last - 1 in said:  # Several messages in a row are one turn's.
        last -= 1
    earlier, current = messages[:last], messages[last:]
    opening = [message.text for message in messages[: said[0] + 1]] if said else []

    mode = (identity.mode or defaults.mode) if request.wants_prose else Mode.SHADOW
    start = new_start(
        identity.context(request.user, request.kept_history or [system, *opening]),
        "\n\n".join(message.text for message in current if message.role == "user"),
        tools=request.tools,
        prior_tool_calls=calls_in(earlier),
        model=str(request.body.get("model") or ""),
        mode=mode,
        system=system,
        history=spoken(earlier),
        prior_tool_calls_unknown=request.hides_history or misread,
        can_correct=True,
    )
    # Coaching has no cap, and with no state the proxy could not end a chain of coached tool calls.
    start.withhold_all = mode is Mode.BUFFERED or not request.body.get("stream")
    start.preview = MODES.write(defaults.preview)
    start.unmarked = not (defaults.asks_for_markers and request.wants_prose)
    if not request.can_be_asked_again:
        start.context.origin = ORIGIN_CONTINUATION
    calls = list(map(_ran, calls_in(current)))
    return ProxiedTurn(request.api, start, calls, request.hides_calls, bool(request.kept_history))


def _is_readable(message: object) -> bool:
    try:
        read_context([message])
    except ValueError:
        return False
    return True


def _ran(call: ToolCall) -> ToolCall:
    """With an empty result and no outcome, the gate would take it to be still running."""
    return call if call.result or call.outcome else replace(call, outcome=ToolOutcome.SUCCEEDED)
