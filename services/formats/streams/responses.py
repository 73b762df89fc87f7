"""The events of OpenAI's Responses API."""

from collections.abc import Iterator
from typing import Any

from trueloom.formats.streams.pieces import (
    Ending,
    Piece,
    ProviderError,
    field,
    json_text,
    plain,
    provider_error,
)
from trueloom.formats.tools import ToolCall, ToolOutcome

_RUN_BY_THE_CALLER = (
    "function_call",
    "custom_tool_call",
    "computer_call",
    "shell_call",
    "local_shell_call",
    "apply_patch_call",
)
_ARGUMENTS = ("arguments", "input", "action", "operation", "queries", "code")
_RESULTS = ("error", "output", "outputs", "results")


class ResponsesReader:
    def __init__(self) -> None:
        self.echo: list[dict[str, Any]] = []
        """The output items, reasoning included, which the next step's input repeats."""
        self._ending = Ending.STOP
        self._open = False

    def read(self, event: object) -> Iterator[Piece]:
        match field(event, "type"):
            case "response.created":
                self._open, self._ending = True, Ending.STOP
            case "response.output_text.delta":
                yield field(event, "delta") or ""
            case "response.refusal.delta":
                self._ending = Ending.REFUSAL
                yield field(event, "delta") or ""
            case "response.output_item.done":
                yield from self._read_item(plain(field(event, "item")))
            case "response.completed":
                self._open = False
                yield self._ending
            case "response.incomplete":
                self._open = False
                reason = field(event, "response", "incomplete_details", "reason")
                yield Ending.CONTENT_FILTER if reason == "content_filter" else Ending.LENGTH
            case "response.failed":
                raise provider_error(field(event, "response", "error"))

    def end(self) -> Iterator[Piece]:
        if self._open:
            raise ProviderError("the provider's stream ended before its response did")
        return iter(())

    def _read_item(self, item: dict[str, Any]) -> Iterator[Piece]:
        self.echo.append(item)
        kind = item.get("type", "")
        if kind == "mcp_approval_request":
            self._ending = Ending.AWAITING_APPROVAL
        if not kind.endswith("_call"):
            return
        name, arguments = item.get("name") or kind.removesuffix("_call"), _first(item, _ARGUMENTS)
        call_id = item.get("call_id") or item.get("id", "")
        if kind in _RUN_BY_THE_CALLER:
            yield ToolCall(name, arguments, id=call_id)
            return
        failed = item.get("error") or item.get("status") in ("failed", "incomplete")
        outcome = ToolOutcome.FAILED if failed else ToolOutcome.SUCCEEDED
        # The provider seldom shows what its own tool returned, and silence proves nothing absent.
        result = _first(item, _RESULTS)
        yield ToolCall(name, arguments, result or "(omitted)", outcome, not result, call_id)


def _first(item: dict[str, Any], keys: tuple[str, ...]) -> str:
    return json_text(next((item[key] for key in keys if item.get(key) is not None), None))
