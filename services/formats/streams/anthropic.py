"""The events of Anthropic's Messages API."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from trueloom.formats.streams.pieces import Ending, Piece, as_sent, field, joined, json_text
from trueloom.formats.streams.response import Json, ResponseReader
from trueloom.formats.tools import Api, ToolCall

ENDINGS = {
    "end_turn": Ending.STOP,
    "stop_sequence": Ending.STOP,
    "tool_use": Ending.STOP,
    "max_tokens": Ending.LENGTH,
    "model_context_window_exceeded": Ending.LENGTH,
    "refusal": Ending.REFUSAL,
    "pause_turn": Ending.PAUSED,
    "compaction": Ending.PAUSED,
    "schema_enforcement_failed": Ending.FAILED,
    "server_timeout": Ending.FAILED,
}
THINKING = ("thinking", "redacted_thinking", "connector_text")
"""Blocks that hold only for the model and the prompt that they were written under."""

_GROWING = ("text", "thinking", "signature", "partial_json")


class AnthropicReader(ResponseReader):
    api = Api.ANTHROPIC

    def __init__(self, hosted: dict[str, ToolCall]) -> None:
        super().__init__(hosted)
        self._block: Json = {}
        self._parts: defaultdict[str, list[str]] = defaultdict(list)

    def read(self, event: object) -> Iterator[Piece]:
        match field(event, "type"):
            case "message_start":
                self._begin()
                self._note_container(field(event, "message"))
            case "content_block_start":
                self._open, self._block = True, dict(as_sent(field(event, "content_block")))
                self._parts.clear()
                if self._block.get("type") == "text":
                    yield from self._say(self._block.get("text"))
            case "content_block_delta":
                delta = field(event, "delta")
                self._grow(delta)
                is_text = self._block.get("type", "text") == "text"
                if is_text and not field(event, "replayed"):
                    yield from self._say(field(delta, "text"))
            case "content_block_stop":
                if not field(event, "incomplete"):
                    yield from self._close_block()
                self._block = {}
            case "message_delta":
                self._note_container(field(event, "delta"))
                if reason := field(event, "delta", "stop_reason"):
                    yield from self._finish(ENDINGS.get(reason, Ending.FAILED))

    def _note_container(self, message: object) -> None:
        if container := field(message, "container", "id"):
            self.echo.fields["container"] = container

    def _grow(self, delta: object) -> None:
        if field(delta, "type") == "text_delta":  # Nearly all are, and dumping one is slow.
            self._parts["text"].append(field(delta, "text") or "")
            return
        for name, value in as_sent(delta).items():
            if name in _GROWING:
                self._parts[name].append(value or "")
            elif name == "citation":
                self._block["citations"] = [*(self._block.get("citations") or ()), value]
            elif name not in ("type", "estimated_tokens"):
                self._block[name] = value

    def _close_block(self) -> Iterator[Piece]:
        block, kind = self._block, self._block.get("type", "")
        arguments = joined(self._parts.pop("partial_json", []))
        with suppress(ValueError):  # The token limit can cut the arguments short.
            block["input"] = json.loads(arguments)
        block |= {
            name: joined([block.get(name) or "", *parts]) for name, parts in self._parts.items()
        }
        if kind == "fallback":
            self._fall_back()
        if kind and (kind != "text" or block.get("text")):  # The API refuses empty text.
            self.echo.items.append(block)
        if kind.endswith("tool_use"):
            call = ToolCall(
                block["name"], arguments or json_text(block.get("input")), id=block["id"]
            )
            if kind == "tool_use":
                self._ask(call)
            else:
                yield self._host(call)
        elif kind.endswith("tool_result"):
            call_id = block.get("tool_use_id", "")
            name = kind.removesuffix("_tool_result")
            call = self._hosted.get(call_id) or ToolCall(name, id=call_id)
            yield self._settle(call, block, block.get("content"))

    def _fall_back(self) -> None:
        """Another model takes over. It never saw the calls so far, and makes its own."""
        self._discard_calls()
        answered = {block.get("tool_use_id") for block in self.echo.items}
        self.echo.items[:] = [
            block
            for block in self.echo.items
            if block["type"] not in THINKING
            and (not block["type"].endswith("tool_use") or block["id"] in answered)
        ]
