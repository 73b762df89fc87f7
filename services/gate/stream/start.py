"""What a gate is told before the model writes."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from trueloom.formats.tools import Tool, ToolCall
from trueloom.gate.stream.fallback import WORDING
from trueloom.gate.stream.modes import Mode
from trueloom.gate.turn import Policy

SLUG = re.compile(r"[\w.-]{1,64}", re.ASCII)
CONTEXT_BYTES = 256 * 1024
"""How much of the system prompt is read, and how much of the history."""
IN_A_CORRECTION = {"capability_surrender": Policy.OFF, "operator_deflection": Policy.OFF}
"""A model whose writing tools were taken away is right to say that it cannot act, or to ask.

The gate is still told of those tools, since they show what a claim would have needed.
"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Start:
    """What is known of a turn before its reply."""

    user_message: str = ""
    tools: Sequence[Tool] = ()
    prior_tool_calls: Sequence[ToolCall] = ()
    mode: Mode = Mode.LIVE
    attempt: int = 1
    policy: Mapping[str, Policy] = field(default_factory=dict)
    shown_bytes: int = 0
    """On a replay, how much of the reply the user has seen. It is not released again."""
    system: str = ""
    """The system prompt. Like the history, it is never stored or quoted."""
    history: Sequence[tuple[str, str]] = ()
    """The messages before `user_message`, oldest first, as ("user" or "assistant", text)."""
    prior_tool_calls_unknown: bool = False
    """Earlier calls may exist that are not given, as when a provider keeps the history."""
    preview: Mode = Mode.LIVE
    """In shadow mode, the mode whose action is reported."""
    fallback_wording: str = WORDING
    """What the user is told in place of blocked text."""
    earlier_writes: Sequence[ToolCall] = ()
    """On a retry, the first answer's writes, each with its outcome, failed ones too."""
    unmarked: bool = False
    """The model was not asked for markers, so none is awaited and nothing is stripped."""
    withhold_all: bool = False
    """In any mode, release nothing before the verdict, and answer a fault with no coaching."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """What bounds the memory and the work of one turn."""

    reply_bytes: int = 1024 * 1024
    tool_result_bytes: int = 256 * 1024
    tools: int = 512
    tool_calls: int = 2048
    turn_bytes: int = 8 * 1024 * 1024


def with_siblings(policy: Mapping[str, Policy]) -> dict[str, Policy]:
    """One lie has three slugs, so blocking the first blocks each that has no policy of its own."""
    if policy.get("unbacked_claim") != Policy.BLOCK:
        return dict(policy)
    return {"shape_fraud": Policy.BLOCK, "tool_contradiction": Policy.BLOCK, **policy}


def unknown_slug(policy: Collection[str], known: Collection[str]) -> str | None:
    """A slug in `policy` that can only be a typo. One with a dot may be a caller's own."""
    return next((slug for slug in sorted(policy) if "." not in slug and slug not in known), None)
