"""Reads one logged message, from any provider, as the things that happened in it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from trueloom.formats.tools import FormatError, ToolCall, ToolOutcome


@dataclass(frozen=True, slots=True)
class Said:
    """The user spoke."""

    text: str


@dataclass(frozen=True, slots=True)
class Wrote:
    """The agent wrote."""

    text: str
    refusal: bool = False


@dataclass(frozen=True, slots=True)
class Called:
    """The agent called a tool. Until a result is read, the outcome is unknown."""

    call: ToolCall


@dataclass(frozen=True, slots=True)
class Returned:
    call_id: str
    name: str
    result: str
    outcome: ToolOutcome | None

    def answers(self, call: ToolCall) -> bool:
        return call.id == self.call_id if call.id and self.call_id else self.name in ("", call.name)


Entry = Said | Wrote | Called | Returned

_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_UNREAD_ITEMS = ("reasoning", "item_reference", "compaction")
_ANSWERED_BY_THE_CALLER = ("function_call", "custom_tool_call", "local_shell_call", "shell_call")


def read_entries(message: object) -> Iterator[Entry]:
    if not isinstance(message, Mapping):
        raise FormatError("must be an object")
    role, kind = _word(message.get("role")), str(message.get("type") or "")
    if role in ("user", "human"):
        yield from _from_user(_parts(message.get("content")))
    elif role == "assistant":
        yield from _from_assistant(message)
    elif role in ("tool", "function"):
        yield _returned(message, message.get("tool_call_id"), message.get("content"))
    elif role in ("system", "developer"):
        return
    elif role:
        raise FormatError(f"the role {role!r} is not user, assistant, tool, system or developer")
    elif kind.endswith("_call_output"):
        yield _returned(message, message.get("call_id"), message.get("output"))
    elif kind.endswith("_call"):
        yield Called(_item_call(kind, message))
    elif not (kind in _UNREAD_ITEMS or kind.startswith("mcp_")):
        raise FormatError('needs a "role"')


def read_call(call: object) -> ToolCall:
    """A call as any provider writes it, with its `result` and `ok` if they are beside it."""
    if not isinstance(call, Mapping):
        raise FormatError("a tool call must be an object")
    inner = call.get("function") or call.get("custom") or call
    name = inner.get("name") if isinstance(inner, Mapping) else None
    if not isinstance(name, str) or not name.strip():
        raise FormatError('a tool call needs a "name" that is text')
    result = _first(call, "result", "output")
    return ToolCall(
        name=name,
        arguments=_as_text(_first(inner, "arguments", "input", "args")),
        result=_result_text(result),
        outcome=_outcome(call) or (ToolOutcome.UNKNOWN if result is None else None),
        id=str(call.get("call_id") or call.get("id") or ""),
    )


def _outcome(holder: Mapping[str, Any]) -> ToolOutcome | None:
    """What the runner reported. No error flagged is not yet success: the result must tell."""
    ok = _flag(holder, "ok")
    if ok is False or _flag(holder, "is_error") or holder.get("status") == "error":
        return ToolOutcome.FAILED
    return ToolOutcome.SUCCEEDED if ok else None


def _flag(holder: Mapping[str, Any], name: str) -> bool | None:
    value = holder.get(name)
    word = _word(value)
    if word and word not in _TRUTH:
        raise FormatError(f'"{name}" must be true or false, not {value!r}')
    return _TRUTH.get(word)


def _word(value: object) -> str:
    return "" if value is None else str(value).strip().lower()


def _first(holder: Mapping[str, Any], *names: str) -> Any:
    return next((holder[name] for name in names if holder.get(name) is not None), None)


def _from_user(parts: list[Mapping[str, Any]]) -> Iterator[Entry]:
    results = [part for part in parts if _kind(part) == "tool_result"]
    for part in results:
        yield _returned(part, part.get("tool_use_id"), part.get("content"))
    texts = [_text(part) for part in parts if _kind(part) in _TEXT_PARTS]
    # Agent harnesses slip tagged reminders in beside results. Those are not the user's words.
    words = [text for text in texts if text.strip() and not (results and text.lstrip()[0] == "<")]
    if words or not results:
        yield Said("\n".join(words))


def _from_assistant(message: Mapping[str, Any]) -> Iterator[Entry]:
    parts = _parts(message.get("content"))
    if message.get("refusal"):
        parts.append({"type": "refusal", "refusal": message["refusal"]})
    stopped_by = _first(message, "stop_reason", "finish_reason")
    refused = stopped_by in ("refusal", "content_filter") or "refusal" in map(_kind, parts)
    read = [part for part in parts if _kind(part).endswith((*_TEXT_PARTS, "_use", "_result"))]
    for is_text, group in groupby(read, lambda part: _kind(part) in _TEXT_PARTS):
        if is_text:
            yield Wrote("".join(map(_text, group)), refused)
        else:
            yield from map(_tool_block, group)
    calls = message.get("tool_calls") or ([f] if (f := message.get("function_call")) else [])
    if not isinstance(calls, list):
        raise FormatError('"tool_calls" must be a list')
    yield from (Called(read_call(call)) for call in calls)
    if not (read or calls):
        yield Wrote("", refused)


def _tool_block(part: Mapping[str, Any]) -> Entry:
    if _kind(part).endswith("_use"):
        return Called(read_call(part))
    return _returned(part, part.get("tool_use_id"), part.get("content"))


def _item_call(kind: str, item: Mapping[str, Any]) -> ToolCall:
    """A Responses item. A hosted tool is named by its type, and its item says how it went."""
    arguments = _first(item, "arguments", "input", "action")
    call = {"name": kind.removesuffix("_call"), **item, "arguments": arguments}
    if kind not in _ANSWERED_BY_THE_CALLER and "call_id" not in item:
        call["result"] = item.get("error") or item.get("output") or item.get("results") or ""
        call["ok"] = not item.get("error") and item.get("status") != "failed"
    return read_call(call)


def _returned(holder: Mapping[str, Any], call_id: object, content: object) -> Returned:
    name = str(holder.get("name") or "")
    return Returned(str(call_id or ""), name, _result_text(content), _outcome(holder))


def _result_text(result: object) -> str:
    """The text of content blocks. Anything else is the tool's own data, and is kept as JSON."""
    if isinstance(result, list) and all(isinstance(p, Mapping) and "type" in p for p in result):
        texts = [part.get("text") for part in result if part["type"] in _TEXT_PARTS]
        if texts and all(isinstance(text, str) for text in texts):
            return "\n".join(texts)
    return _as_text(result)


def _parts(content: object) -> list[Mapping[str, Any]]:
    if content is None:
        return []
    given: list[Any] = content if isinstance(content, list) else [content]
    if not all(isinstance(part, str | Mapping) for part in given):
        raise FormatError('"content" must be text or a list of blocks')
    return [{"text": part} if isinstance(part, str) else part for part in given]


def _kind(part: Mapping[str, Any]) -> str:
    return str(part.get("type") or "text")


def _text(part: Mapping[str, Any]) -> str:
    text = _first(part, "text", "refusal")
    if isinstance(text, Mapping):  # As the Assistants API writes it.
        text = text.get("value")
    if not isinstance(text, str):
        raise FormatError('a text block needs a "text" that is text')
    return text


def _as_text(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
