"""The events of Anthropic's Messages API."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from trueloom.formats.streams.pieces import (
    Ending,
    Piece,
    ProviderError,
    field,
    joined,
    json_text,
    plain,
)
from trueloom.formats.tools import ToolCall, ToolOutcome

_ENDINGS = {
    "max_tokens": Ending.LENGTH,
    "model_context_window_exceeded": Ending.LENGTH,
    "refusal": Ending.REFUSAL,
    "pause_turn": Ending.PAUSED,
}
_GROWING_FIELD = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


class AnthropicReader:
    def __init__(self) -> None:
        self.echo: list[dict[str, Any]] = []
        """The content blocks, signed thinking included, which the next step's messages repeat."""
        self._block: dict[str, Any] = {}
        self._parts: defaultdict[str, list[str]] = defaultdict(list)
        self._calls: dict[str, ToolCall] = {}
        self._open = False

    def read(self, event: object) -> Iterator[Piece]:
        # The SDK's `messages.stream` adds events such as "text", which only repeat these.
        match field(event, "type"):
            case "message_start":
                self._open = True
            case "content_block_start":
                self._block = dict(plain(field(event, "content_block")))
                yield self._block.get("text") or ""
            case "content_block_delta":
                if name := _GROWING_FIELD.get(field(event, "delta", "type")):
                    self._parts[name].append(part := field(event, "delta", name) or "")
                    yield part if name == "text" else ""
            case "content_block_stop":
                yield from self._close_block()
            case "message_delta":
                if reason := field(event, "delta", "stop_reason"):
                    self._open = False
                    yield _ENDINGS.get(reason, Ending.STOP)

    def end(self) -> Iterator[Piece]:
        if self._open:
            raise ProviderError("the provider's stream ended before its message did")
        return iter(())

    def _close_block(self) -> Iterator[Piece]:
        block, kind = self._block, self._block.get("type", "")
        arguments = joined(self._parts.pop("partial_json", []))
        with suppress(ValueError):  # The token limit can cut the arguments short.
            block["input"] = json.loads(arguments)
        block |= {
            name: joined([block.get(name, ""), *parts]) for name, parts in self._parts.items()
        }
        self._parts.clear()
        if kind != "text" or block.get("text"):  # The API refuses an empty block of text.
            self.echo.append(block)
        if kind.endswith("tool_use"):
            call = ToolCall(block["name"], arguments or json_text(block["input"]), id=block["id"])
            self._calls[call.id] = call
            yield call
        elif kind.endswith("tool_result"):
            yield self._with_result(block)

    def _with_result(self, block: dict[str, Any]) -> ToolCall:
        call_id, content = block.get("tool_use_id", ""), block.get("content")
        failed = block.get("is_error") or str(field(content, "type")).endswith("_error")
        call = self._calls.get(call_id) or ToolCall(block["type"], id=call_id)
        outcome = ToolOutcome.FAILED if failed else ToolOutcome.SUCCEEDED
        return replace(call, result=json_text(content), outcome=outcome)
