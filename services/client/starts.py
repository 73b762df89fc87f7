"""Writes a `Start` from what a caller has to hand."""

import uuid
from collections.abc import Iterable, Mapping
from typing import Literal

from trueloom.client.tape import sendable
from trueloom.formats.streams.pieces import plain
from trueloom.formats.tools import Tool, ToolCall, read_tool, read_tools
from trueloom.gate import Mode, Policy
from trueloom.gate.server import wire
from trueloom.gate.stream.characters import byte_length, whole_characters
from trueloom.gate.stream.start import CONTEXT_BYTES
from trueloom.gate.v1.events_pb2 import HistoryMessage, Start
from trueloom.runtime.wire import write_tool
from trueloom.type.v1 import tool_pb2
from trueloom.type.v1.context_pb2 import TurnContext

ModeName = Mode | Literal["live", "guarded", "buffered", "shadow"]
Policies = Mapping[str, Policy | Literal["block", "retry", "record", "off"]]

# Every earlier call travels in one message with each turn.
_LONGEST_PRIOR_TEXT = 32_768
# Just more than the gate reads, which is how it knows that it has not seen everything.
_CONTEXT_SENT = CONTEXT_BYTES + 1


def as_tool(definition: object) -> Tool:
    return definition if isinstance(definition, Tool) else read_tool(plain(definition))


def as_tools(definitions: Iterable[object]) -> list[Tool]:
    """One of OpenAI's groups counts as the tools in it."""
    return [
        tool
        for given in definitions
        for tool in ([given] if isinstance(given, Tool) else read_tools([plain(given)]))
    ]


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
    can_correct: bool = False,
) -> Start:
    """Makes up whichever of the conversation's and the turn's ids is missing."""
    start = Start(
        context=context,
        model=model,
        task=task,
        mode=wire.MODES.write(Mode(mode) if mode else None),
        policy={slug: wire.POLICIES.write(Policy(p)) for slug, p in (policy or {}).items()},
        user_message=whole_characters(user_message),
        tools=map(write_tool, as_tools(tools)),
        prior_tool_calls=map(as_prior, prior_tool_calls),
        system=whole_characters(system[:_CONTEXT_SENT]),
        history=_newest(list(history)),
        prior_tool_calls_unknown=prior_tool_calls_unknown,
        can_correct=can_correct,
    )
    start.context.conversation_id = start.context.conversation_id or uuid.uuid4().hex
    start.context.turn_id = start.context.turn_id or uuid.uuid4().hex
    return start


def _newest(history: list[tuple[str, str]]) -> list[HistoryMessage]:
    kept, room = [], _CONTEXT_SENT
    while history and room > 0:
        role, text = history.pop()
        kept.append(HistoryMessage(role=role, text=(text := whole_characters(text[-room:]))))
        room -= byte_length(text) + 1
    return kept[::-1]
