"""What the three APIs' readers share: the rule for when a call may be run.

A call that the caller must run is kept back until its response has ended normally. A response that
is cut, refused or ends for an unknown reason gives no such call, so nothing downstream can run one.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from trueloom.formats.outcomes import reported_outcome
from trueloom.formats.streams.pieces import Ending, Piece, cut_short, json_text
from trueloom.formats.tools import Api, ToolCall, ToolOutcome

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Echo:
    """What a provider needs to see again of its response, in its own form."""

    api: Api
    items: list[Json] = field(default_factory=list)
    """Content blocks, output items or tool calls."""
    fields: Json = field(default_factory=dict)
    """What came beside them, such as Chat's reasoning or the id of Anthropic's container."""


class ResponseReader(ABC):
    api: ClassVar[Api]

    def __init__(self, hosted: dict[str, ToolCall]) -> None:
        self.echo = Echo(self.api)
        self._hosted = hosted
        self._asked: list[ToolCall] = []
        self._open = False
        self._mid_line = False
        self._new_paragraph = False

    @abstractmethod
    def read(self, event: object) -> Iterator[Piece]: ...

    def end(self) -> None:
        if self._open:
            raise cut_short()

    def ran_early(self, call_id: str) -> list[ToolCall]:
        """The call with this id, if the caller has a result for it before the response is over."""
        ran = [call for call in self._asked if call.id == call_id]
        self._asked = [call for call in self._asked if call.id != call_id]
        return ran

    def _begin(self) -> None:
        self.echo, self._asked, self._open = Echo(self.api), [], True
        self._mid_line = self._new_paragraph = False

    def _say(self, text: str | None) -> Iterator[Piece]:
        if text:
            if self._new_paragraph and self._mid_line:
                yield "\n\n"
            self._open, self._new_paragraph, self._mid_line = True, False, text[-1] != "\n"
            yield text

    def _ask(self, call: ToolCall) -> None:
        self._open = self._new_paragraph = True
        self._asked.append(call)

    def _host(self, call: ToolCall) -> ToolCall:
        self._hosted[call.id] = call
        return call

    def _settle(self, call: ToolCall, record: Mapping[str, Any], result: object) -> ToolCall:
        """A call that the provider ran, with its result."""
        outcome = reported_outcome(record) or ToolOutcome.SUCCEEDED
        # A provider seldom shows what its own tool returned, and silence proves nothing absent.
        text = json_text(result)
        return self._host(replace(call, result=text or "(omitted)", outcome=outcome, cut=not text))

    def _finish(self, ending: Ending) -> Iterator[Piece]:
        if ending is not Ending.STOP:
            self._discard_calls()
        asked, self._asked, self._open = self._asked, [], False
        yield from asked
        yield ending

    def _discard_calls(self) -> None:
        """They leave the echo too, since a provider refuses a call that has no result."""
        ids = {call.id for call in self._asked}
        self.echo.items[:] = [
            item for item in self.echo.items if item.get("call_id", item.get("id")) not in ids
        ]
        self._asked = []
