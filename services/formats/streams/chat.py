"""OpenAI's Chat Completions chunks, with the liberties that compatible servers take."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from dataclasses import field as default
from typing import Any

from trueloom.formats.streams.pieces import (
    Ending,
    Piece,
    as_sent,
    field,
    joined,
    json_text,
    new_call_id,
    not_a_stream,
)
from trueloom.formats.streams.response import Json, ResponseReader
from trueloom.formats.tools import Api, ToolCall, parsed_arguments

_CALLING = ("tool_calls", "function_call", "tool_use")
ENDINGS = {
    **dict.fromkeys(_CALLING, Ending.STOP),
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence"), Ending.STOP),
    **dict.fromkeys(("length", "max_tokens", "model_length"), Ending.LENGTH),
    "content_filter": Ending.CONTENT_FILTER,
}
_SAID = ("content", "refusal", "audio", "tool_calls", "function_call")


@dataclass(slots=True)
class _PartialCall:
    index: int | None
    id: str
    name: str = ""
    arguments: list[str] = default(default_factory=list)
    others: Json = default(default_factory=dict)


class ChatReader(ResponseReader):
    api = Api.CHAT

    def __init__(self, hosted: dict[str, ToolCall]) -> None:
        super().__init__(hosted)
        self._calls: list[_PartialCall] = []
        self._refused = self._finished = False
        self._texts: dict[str, list[str]] = {}
        self._id: object = None

    def read(self, chunk: object) -> Iterator[Piece]:
        # Usage, and at times the finish again, come after the finish and open no response.
        self._open = not self._finished
        if self._finished and _opens_another(chunk, self._id):
            self._open, self._finished = True, False
        self._id = field(chunk, "id")
        # With `n` above one, the first choice is the reply.
        for choice in field(chunk, "choices") or ():
            if not field(choice, "index"):
                if (delta := field(choice, "delta")) is None and field(choice, "text"):
                    raise not_a_stream(chunk)
                yield from self._read_delta(delta)
                if (reason := field(choice, "finish_reason")) and self._open:
                    yield from self._conclude(str(reason).lower())

    def ran_early(self, call_id: str) -> list[ToolCall]:
        ran = [call for call in self._calls if call.id == call_id]
        self._calls = [call for call in self._calls if call.id != call_id]
        self._finished = False
        return list(map(self._whole, ran))

    def _read_delta(self, delta: object) -> Iterator[Piece]:
        content, refusal, audio, fragments, legacy = (field(delta, name) for name in _SAID)
        if content or refusal or audio or fragments or legacy:
            self._open, self._finished = True, False
        if isinstance(content, list):
            content = "".join(field(part, "text") or "" for part in content)
        self._refused |= bool(refusal)
        yield from filter(None, (content, refusal, field(audio, "transcript")))
        for fragment in fragments or ():
            self._add(as_sent(fragment))
        if legacy:
            self._add({"index": 0, "function": legacy})
        others = delta if isinstance(delta, Mapping) else getattr(delta, "model_extra", None)
        for name, value in (others or {}).items():
            if value and name not in _SAID and name != "role":
                self._carry(name, value)

    def _carry(self, name: str, value: Any) -> None:
        """A field that only its server knows, such as `reasoning_details`, to be sent back."""
        if isinstance(value, str):
            self._texts.setdefault(name, []).append(value)
        elif isinstance(value, list):
            for entry in value:
                _append(self.echo.fields.setdefault(name, []), entry)
        elif isinstance(value, Mapping):
            self.echo.fields[name] = {**self.echo.fields.get(name, {}), **value}

    def _add(self, fragment: Json) -> None:
        call = self._call_of(fragment.get("index"), fragment.get("id") or "")
        call.name = call.name or field(fragment, "function", "name") or ""
        call.arguments.append(json_text(field(fragment, "function", "arguments")))
        known = ("index", "id", "type", "function")
        call.others |= {k: value for k, value in fragment.items() if value and k not in known}

    def _call_of(self, index: int | None, call_id: str) -> _PartialCall:
        """Some servers give every call the same index, or none, and only a new id parts them."""
        for call in reversed(self._calls):
            if index in (None, call.index) and (not call_id or call.id in ("", call_id)):
                call.id = call.id or call_id
                return call
        self._calls.append(_PartialCall(index, call_id))
        return self._calls[-1]

    def _whole(self, partial: _PartialCall) -> ToolCall:
        call = ToolCall(partial.name, joined(partial.arguments), id=partial.id or new_call_id())
        self.echo.items.append({"id": call.id, **partial.others})
        return call

    def _conclude(self, reason: str) -> Iterator[Piece]:
        """Parallel calls may interleave, so none is known to be whole before the finish."""
        self._asked, self._calls = list(map(self._whole, self._calls)), []
        self.echo.fields.update((name, joined(parts)) for name, parts in self._texts.items())
        ending = Ending.REFUSAL if self._refused else ENDINGS.get(reason, Ending.FAILED)
        # Some servers say "stop" after whole calls, and some after a call that was cut short.
        if ending is Ending.STOP and not all(_is_whole(call, reason) for call in self._asked):
            ending = Ending.FAILED
        self._refused, self._finished, self._texts = False, True, {}
        return self._finish(ending)


def _opens_another(chunk: object, last_id: object) -> bool:
    is_new = field(chunk, "id") not in (last_id, None, "") and not field(chunk, "usage")
    return is_new and any(field(each, "delta", "role") for each in field(chunk, "choices") or ())


def _is_whole(call: ToolCall, reason: str) -> bool:
    closed = bool(call.arguments.strip()) and parsed_arguments(call) is not None
    return bool(call.name) and (closed or reason in _CALLING)


def _append(entries: list[Any], entry: Any) -> None:
    """A block of reasoning is streamed as many entries with one index, and signed as a whole."""
    last = entries[-1] if entries else None
    goes_on = all(field(last, key) == field(entry, key) for key in ("type", "index"))
    name = next((key for key in ("text", "summary") if isinstance(field(last, key), str)), None)
    if name and last and goes_on and not last.get("signature"):
        given = {key: value for key, value in entry.items() if value is not None}
        entries[-1] = last | given | {name: last[name] + given.get(name, "")}
    else:
        entries.append(entry)
