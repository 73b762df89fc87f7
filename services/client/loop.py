"""The agent's loop for one turn: ask the model, run its calls, ask again."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from trueloom.client.events import Emit, Skipped
from trueloom.client.functions import Function, failed, parsed_arguments, settle, unknown
from trueloom.client.sources import Source, opened
from trueloom.client.step import Message, Step
from trueloom.client.tape import is_settled
from trueloom.formats.streams.pieces import Ending, Piece, new_call_id
from trueloom.formats.streams.reader import StreamReader
from trueloom.formats.tools import ToolCall
from trueloom.gate.stream.characters import Joiner

Model = Callable[[Step], Source]


class Loop:
    """Outlives an attempt, so that a second one sees what the first did."""

    def __init__(
        self, model: Model, first: Step, functions: Iterable[Function], steps: int
    ) -> None:
        self.messages: list[Message] = []
        """What the turn has added to `first`."""
        self.writes: set[str] = set()
        """The ids of earlier attempts' calls that must not be made again."""
        self._model = model
        self._first = first
        self._functions = {function.definition.name: function for function in functions}
        self._steps = steps

    @property
    def calls(self) -> list[ToolCall]:
        return [call for message in self.messages for call in message.calls]

    async def attempt(self, model: str, emit: Emit, instruction: str = "") -> AsyncIterator[Piece]:
        if instruction:
            # What one model signed or reasoned means nothing to another.
            self.messages = [replace(message, _echo={}) for message in self.messages]
            self.messages.append(Message("user", instruction))
        for _ in range(self._steps):
            step = replace(
                self._first, model=model, messages=(*self._first.messages, *self.messages)
            )
            response = _Response()
            async with opened(self._model(step)) as chunks:
                async for chunk in chunks:
                    for piece in response.note(response.reader.read(chunk)):
                        yield piece
            for piece in response.note(response.reader.end()):
                yield piece
            calls = await self._conclude(response)
            for call in calls:
                yield call
            if response.ending is not Ending.PAUSED and not (calls and response.stopped):
                return
        await emit(Skipped("steps", f"the model was still calling tools after {self._steps} steps"))
        yield Ending.LENGTH

    async def _conclude(self, response: "_Response") -> tuple[ToolCall, ...]:
        asked = list(response.to_run.values())
        # If the turn is abandoned while they run, later turns must still know of these calls.
        calls = tuple(unknown(call, "was interrupted") for call in asked)
        try:
            calls = await self._settle_all(asked, response.ending)
        finally:
            self.messages.append(Message("assistant", response.text, calls, response.reader.echo))
        return calls

    async def _settle_all(self, calls: Sequence[ToolCall], ending: Ending) -> tuple[ToolCall, ...]:
        if ending is not Ending.STOP:  # Its last call may have been cut short.
            return tuple(failed(call, "not run, since the reply was cut off") for call in calls)
        return tuple(await asyncio.gather(*map(self._settle, calls)))

    async def _settle(self, call: ToolCall) -> ToolCall:
        for made in self.calls:
            same = made.name == call.name and parsed_arguments(made) == parsed_arguments(call)
            if same and made.id in self.writes:
                return replace(made, id=call.id)
        return await settle(call, self._functions)


@dataclass(slots=True)
class _Response:
    reader: StreamReader = field(default_factory=StreamReader)
    to_run: dict[str, ToolCall] = field(default_factory=dict)
    ending: Ending = Ending.STOP
    _mid_line: bool = False
    _deltas: list[str | bytes] = field(default_factory=list)

    @property
    def stopped(self) -> bool:
        return self.ending is Ending.STOP

    @property
    def text(self) -> str:
        joiner = Joiner()
        return "".join(map(joiner.feed, self._deltas)) + joiner.end()

    def note(self, pieces: list[Piece]) -> Iterable[Piece]:
        for piece in pieces:
            if isinstance(piece, Ending):
                self.ending = piece
            elif isinstance(piece, ToolCall):
                if self._mid_line:  # Or the next step's first word would run into this one's last.
                    self._mid_line = False
                    yield "\n"
                piece = self._note_call(piece)
            else:
                self._deltas.append(piece)
                self._mid_line = not piece[-1:].isspace()
            yield piece

    def _note_call(self, call: ToolCall) -> ToolCall:
        if is_settled(call):  # The provider ran it.
            self.to_run.pop(call.id, None)
            return call
        if not call.id or call.id in self.to_run:  # Some servers give all their calls one id.
            call = replace(call, id=new_call_id())
        self.to_run[call.id] = call
        return call
