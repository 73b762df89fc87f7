"""Writes a `Start` from what a caller has to hand."""

import uuid
from collections.abc import Iterable, Mapping
from typing import Literal

from trueloom.client.tape import sendable
from trueloom.formats.streams.pieces import plain
from trueloom.formats.tools import Tool, ToolCall, read_tool
from trueloom.gate import Mode, Policy
from trueloom.gate.server import wire
from trueloom.gate.stream.characters import whole_characters
from trueloom.gate.v1.events_pb2 import HistoryMessage, Start
from trueloom.runtime.wire import write_tool
from trueloom.type.v1 import tool_pb2
from trueloom.type.v1.context_pb2 import TurnContext

ModeName = Mode | Literal["live", "guarded", "buffered", "shadow"]
Policies = Mapping[str, Policy | Literal["retry", "record", "off"]]

# Every earlier call travels in one message with each turn.
_LONGEST_PRIOR_TEXT = 32_768


def as_tool(definition: object) -> Tool:
    return definition if isinstance(definition, Tool) else read_tool(plain(definition))


def as_prior(call: ToolCall) -> tool_pb2.ToolCall:
    return sendable(call, _LONGEST_PRIOR_TEXT)


def new_start(
    context: TurnContext | None,
    user_message: str,
    *,
    tools: Iterable[object] = (),
    prior_tool_calls: Iterable[ToolCall] = (),
    model: str = "",
    task: str = "",
    mode: ModeName | None = None,
    policy: Policies | None = None,
    system: str = "",
    history: Iterable[tuple[str, str]] = (),
    prior_tool_calls_unknown: bool = False,
) -> Start:
    """Makes up whichever of the conversation's and the turn's ids is missing."""
    if isinstance(tools, str | Mapping):
        raise TypeError("`tools` must be a list of names or definitions")
    start = Start(
        context=context,
        model=model,
        task=task,
        mode=wire.MODES.write(Mode(mode) if mode else None),
        policy={slug: wire.POLICIES.write(Policy(p)) for slug, p in (policy or {}).items()},
        user_message=whole_characters(user_message),
        tools=[write_tool(as_tool(tool)) for tool in tools],
        prior_tool_calls=map(as_prior, prior_tool_calls),
        system=whole_characters(system),
        history=[HistoryMessage(role=role, text=whole_characters(text)) for role, text in history],
        prior_tool_calls_unknown=prior_tool_calls_unknown,
    )
    start.context.conversation_id = start.context.conversation_id or uuid.uuid4().hex
    start.context.turn_id = start.context.turn_id or uuid.uuid4().hex
    return start
