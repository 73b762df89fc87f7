"""The things that happen in a logged conversation. Every format is read into these."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from trueloom.formats.outcomes import reported_outcome
from trueloom.formats.tools import FormatError, ToolCall, ToolOutcome
from trueloom.formats.values import Json, as_object, as_text, content_text, first


class Stop(StrEnum):
    """Why a reply ended before the model had said all."""

    LENGTH = "length"
    REFUSAL = "refusal"
    AWAITING_APPROVAL = "awaiting_approval"
    CANCELLED = "cancelled"
    ERROR = "error"


@dataclass(frozen=True, slots=True)
class Instructed:
    """A system or developer message."""

    text: str


@dataclass(frozen=True, slots=True)
class Said:
    """The user spoke."""

    text: str


@dataclass(frozen=True, slots=True)
class Noted:
    """The agent's harness showed the model something that the user did not write."""

    text: str
    is_summary: bool = False
    """It stands in for the conversation before it."""


@dataclass(frozen=True, slots=True)
class Wrote:
    """The agent wrote."""

    text: str


@dataclass(frozen=True, slots=True)
class Called:
    """The agent called a tool. Until a result is read, the outcome is unknown."""

    call: ToolCall


@dataclass(frozen=True, slots=True)
class Returned:
    call_id: str
    result: str
    outcome: ToolOutcome | None = None
    name: str = ""
    is_update: bool = False
    """The call had been left running, and this replaces its first result."""

    def answers(self, call: ToolCall) -> bool:
        return call.id == self.call_id if call.id and self.call_id else self.name in ("", call.name)


@dataclass(frozen=True, slots=True)
class Stopped:
    why: Stop


@dataclass(frozen=True, slots=True)
class Missing:
    """Calls may have been made that are not in this log."""

    this_turn_only: bool = False


@dataclass(frozen=True, slots=True)
class Stamped:
    """The model and the time of what follows, where the log gives them."""

    model: str = ""
    time: datetime | None = None


@dataclass(frozen=True, slots=True)
class Began:
    """What follows is another conversation."""

    conversation: str


@dataclass(frozen=True, slots=True)
class Ignored:
    """Something that is no part of a turn."""

    kind: str


Entry = (
    Instructed | Said | Noted | Wrote | Called | Returned | Stopped
    | Missing | Stamped | Began | Ignored
)  # fmt: skip

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_STOP_WORDS = {
    Stop.LENGTH: "length max_tokens max_output_tokens model_context_window_exceeded",
    Stop.REFUSAL: "refusal content_filter content-filter content_filtered guardrail_intervened "
    "safety recitation blocklist prohibited_content spii model_armor",
    Stop.CANCELLED: "cancelled aborted",
    Stop.ERROR: "error failed malformed_function_call malformed_model_output malformed_tool_use",
}
_STOPS = {word: Stopped(stop) for stop, words in _STOP_WORDS.items() for word in words.split()}


def read_stop(reason: object) -> list[Entry]:
    """Any provider's finish reason. A normal end is no entry."""
    stopped = _STOPS.get(str(reason).lower())
    return [stopped] if stopped else []


def read_call(call: object) -> ToolCall:
    """A call as any provider writes it, with its `result`, `ok` and `cut` if they are beside it."""
    if not isinstance(call, Mapping):
        raise FormatError("a tool call must be an object")
    inner = as_object(call.get("function") or call.get("custom") or call)
    name = inner.get("name")
    if not isinstance(name, str) or not name.strip():
        raise FormatError('a tool call needs a "name" that is text')
    result = first(call, "result", "output")
    return ToolCall(
        name=name,
        arguments=as_text(first(inner, "arguments", "input", "args")),
        result=content_text(result),
        outcome=_outcome(call) or (ToolOutcome.UNKNOWN if result is None else None),
        cut=bool(read_flag(call, "cut")),
        id=str(call.get("call_id") or call.get("id") or ""),
    )


def called(name: object, arguments: object, call_id: object) -> Called:
    return Called(read_call({"name": name, "arguments": arguments, "id": call_id}))


def returned(holder: Json, call_id: object, content: object) -> Returned:
    """The result in `holder`, with what the fields around it say of how the call went."""
    failed = as_object(content).get("isError") is True
    reported = _outcome(holder) or reported_outcome({**holder, "is_error": None})
    outcome = ToolOutcome.FAILED if failed else reported
    return Returned(as_text(call_id), content_text(content), outcome, as_text(holder.get("name")))


def read_flag(holder: Json, name: str) -> bool | None:
    value = holder.get(name)
    word = "" if value is None else str(value).strip().lower()
    if word and word not in _TRUTH:
        raise FormatError(f'"{name}" must be true or false, not {value!r}')
    return _TRUTH.get(word)


def _outcome(holder: Json) -> ToolOutcome | None:
    """What the runner reported. No error flagged is not yet success: the result must tell."""
    ok = read_flag(holder, "ok")
    if ok is False or read_flag(holder, "is_error") or holder.get("status") == "error":
        return ToolOutcome.FAILED
    return ToolOutcome.SUCCEEDED if ok else None
