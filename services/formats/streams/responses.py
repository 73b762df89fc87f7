"""The events of OpenAI's Responses API."""

from collections.abc import Iterator

from trueloom.formats.streams.pieces import (
    Ending,
    Piece,
    as_sent,
    field,
    json_text,
    provider_error,
)
from trueloom.formats.streams.response import Json, ResponseReader
from trueloom.formats.tools import Api, ToolCall

ENDINGS = {
    "max_output_tokens": Ending.LENGTH,
    "max_messages": Ending.LENGTH,
    "reasoning_deadline_exceeded": Ending.LENGTH,
    "steered": Ending.LENGTH,
    "content_filter": Ending.CONTENT_FILTER,
}
"""Why a response is incomplete."""

_RUN_BY_THE_CALLER = (
    "function_call",
    "custom_tool_call",
    "computer_call",
    "shell_call",
    "local_shell_call",
    "apply_patch_call",
)
_ARGUMENTS = ("arguments", "input", "action", "actions", "operation", "queries", "code")
_RESULTS = ("error", "output", "outputs", "results", "tools")


class ResponsesReader(ResponseReader):
    api = Api.RESPONSES

    def __init__(self, hosted: dict[str, ToolCall]) -> None:
        super().__init__(hosted)
        self._ending = Ending.STOP
        self._message_streamed = False

    def read(self, event: object) -> Iterator[Piece]:
        match kind := field(event, "type"):
            case (
                "response.output_text.delta"
                | "response.audio.transcript.delta"
                | "response.refusal.delta"
            ):
                if kind == "response.refusal.delta":
                    self._ending = Ending.REFUSAL
                self._message_streamed = True
                yield from self._say(field(event, "delta"))
            case "response.created" | "response.queued":
                self._begin()
                self._ending, self._message_streamed = Ending.STOP, False
            case "response.output_item.done":
                self._open = True
                yield from self._read_item(dict(as_sent(field(event, "item"))))
            case "response.completed":
                yield from self._finish(self._ending)
            case "response.incomplete":
                reason = field(event, "response", "incomplete_details", "reason")
                yield from self._finish(ENDINGS.get(reason, Ending.LENGTH))
            case "response.failed":
                raise provider_error(field(event, "response", "error"))
            case _:
                self._open = self._open or not self.echo.items

    def _read_item(self, item: Json) -> Iterator[Piece]:
        self.echo.items.append(item)
        kind = item.get("type", "")
        if kind == "message":
            yield from self._close_message(item)
        elif kind == "mcp_approval_request":
            self._ending = Ending.AWAITING_APPROVAL
        elif kind.endswith("_call") or kind == "program":
            yield from self._read_call(kind, item)
        elif kind.endswith("_output"):
            yield from self._read_output(item)

    def _close_message(self, item: Json) -> Iterator[Piece]:
        for part in () if self._message_streamed else item.get("content") or ():
            if part.get("refusal"):
                self._ending = Ending.REFUSAL
            yield from self._say(part.get("text") or part.get("refusal"))
        self._message_streamed, self._new_paragraph = False, True

    def _read_call(self, kind: str, item: Json) -> Iterator[Piece]:
        call = ToolCall(
            item.get("name") or kind.removesuffix("_call"),
            json_text(_first(item, _ARGUMENTS)),
            id=item.get("call_id") or item.get("id", ""),
        )
        if is_the_callers(kind, item):
            self._ask(call)
            if item.get("status") == "incomplete":
                self._ending = Ending.LENGTH
        elif item.get("call_id"):  # Its result is an item of its own.
            yield self._host(call)
        else:
            yield self._settle(call, item, _first(item, _RESULTS))

    def _read_output(self, item: Json) -> Iterator[Piece]:
        call_id = item.get("call_id") or ""
        # A result in the response shows that the provider ran the call, whatever it looked like.
        yield from map(self._host, self.ran_early(call_id))
        if call := self._hosted.get(call_id):
            yield self._settle(call, item, _first(item, (*_RESULTS, "result")))


def is_the_callers(kind: str, item: Json) -> bool:
    if execution := item.get("execution"):
        return bool(execution == "client")
    return kind in _RUN_BY_THE_CALLER and field(item, "environment", "type") in (None, "local")


def _first(item: Json, keys: tuple[str, ...]) -> object:
    return next((item[key] for key in keys if item.get(key) is not None), None)
