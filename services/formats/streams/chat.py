"""OpenAI's Chat Completions chunks, with the liberties that compatible servers take."""

from collections.abc import Iterator
from dataclasses import dataclass
from dataclasses import field as default
from typing import Any

from trueloom.formats.streams.pieces import (
    Ending,
    Piece,
    field,
    joined,
    json_text,
    new_call_id,
    plain,
)
from trueloom.formats.tools import ToolCall

_ENDINGS = {"length": Ending.LENGTH, "content_filter": Ending.CONTENT_FILTER}


@dataclass(slots=True)
class _PartialCall:
    index: int | None
    id: str
    name: str = ""
    arguments: list[str] = default(default_factory=list)
    extra_content: Any = None


class ChatReader:
    def __init__(self) -> None:
        self._calls: list[_PartialCall] = []
        self._refused = False
        self._reasoning: list[str] = []
        self._signatures: dict[str, Any] = {}

    @property
    def echo(self) -> dict[str, Any]:
        """What some servers need back with a step's calls: its reasoning and their signatures."""
        return {"reasoning_content": joined(self._reasoning), "extra_content": self._signatures}

    def read(self, chunk: object) -> Iterator[Piece]:
        # A usage chunk has no choice. With `n` above one, the first choice is the reply.
        for choice in field(chunk, "choices") or ():
            if not field(choice, "index"):
                yield from self._read_delta(field(choice, "delta"))
                if reason := field(choice, "finish_reason"):
                    yield from self.end()
                    yield Ending.REFUSAL if self._refused else _ENDINGS.get(reason, Ending.STOP)
                    self._refused = False

    def end(self) -> Iterator[Piece]:
        """Parallel calls may interleave, so none is known to be whole before the end."""
        calls, self._calls = self._calls, []
        for call in calls:
            call_id = call.id or new_call_id()
            if call.extra_content:
                self._signatures[call_id] = call.extra_content
            yield ToolCall(call.name, joined(call.arguments), id=call_id)

    def _read_delta(self, delta: object) -> Iterator[Piece]:
        content = field(delta, "content")
        if isinstance(content, list):
            content = "".join(field(part, "text") or "" for part in content)
        if content:
            yield content
        if refusal := field(delta, "refusal"):
            self._refused = True
            yield refusal
        if reasoning := field(delta, "reasoning_content"):
            self._reasoning.append(reasoning)
        for fragment in field(delta, "tool_calls") or ():
            self._add(fragment)
        if legacy := field(delta, "function_call"):
            self._add({"index": 0, "function": legacy})

    def _add(self, fragment: object) -> None:
        call = self._call_of(field(fragment, "index"), field(fragment, "id") or "")
        call.name = call.name or field(fragment, "function", "name") or ""
        call.arguments.append(json_text(field(fragment, "function", "arguments")))
        call.extra_content = plain(field(fragment, "extra_content")) or call.extra_content

    def _call_of(self, index: int | None, call_id: str) -> _PartialCall:
        """Some servers give every call the same index, or none, and only a new id parts them."""
        for call in reversed(self._calls):
            if index in (None, call.index) and (not call_id or call.id in ("", call_id)):
                call.id = call.id or call_id
                return call
        self._calls.append(_PartialCall(index, call_id))
        return self._calls[-1]
