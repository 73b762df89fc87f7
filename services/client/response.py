"""One response of the model, as the agent's loop reads it."""

from dataclasses import replace

from trueloom.client.corrections import may_write
from trueloom.client.step import Step
from trueloom.client.tape import is_settled
from trueloom.formats.streams.pieces import Ending, Piece, new_call_id
from trueloom.formats.streams.reader import StreamReader
from trueloom.formats.tools import ToolCall
from trueloom.gate.stream.characters import Joiner


class Response:
    def __init__(self, step: Step, hosted: dict[str, ToolCall]) -> None:
        self.step = step
        self.reader = StreamReader(hosted)
        self.to_run: dict[str, ToolCall] = {}
        self.calls: tuple[ToolCall, ...] = ()
        self.hosted: dict[str, ToolCall] = {}
        """The calls that the provider began in this response."""
        self.forbidden: ToolCall | None = None
        self.ending = Ending.STOP
        self.whole = False
        self._hosted_before = set(hosted)
        self._mid_line = False
        self._deltas: list[str | bytes] = []

    @property
    def goes_on(self) -> bool:
        return self.ending is Ending.PAUSED or (self.ending is Ending.STOP and bool(self.calls))

    @property
    def text(self) -> str:
        joiner = Joiner()
        return "".join(map(joiner.feed, self._deltas)) + joiner.end()

    def read(self, chunk: object) -> list[Piece]:
        pieces: list[Piece] = []
        for piece in self.reader.read(chunk):
            if self._mid_line and (isinstance(piece, ToolCall) or piece is Ending.PAUSED):
                self._mid_line = False
                pieces.append("\n")  # Or the next step's first word would run into this one's last.
            if isinstance(piece, Ending):
                self.ending = piece
            elif isinstance(piece, ToolCall):
                piece = self._note_call(piece)
            else:
                self._deltas.append(piece)
                self._mid_line = not piece[-1:].isspace()
            pieces.append(piece)
        return pieces

    def _note_call(self, call: ToolCall) -> ToolCall:
        if is_settled(call) or call.id in self.reader.hosted:
            self.to_run.pop(call.id, None)
            if call.id not in self._hosted_before:
                self.hosted[call.id or new_call_id()] = call
            if self.step.correction and may_write(call, self.step.tools):
                self.forbidden = call
            return call
        if not call.id or call.id in self.to_run:  # Some servers give all their calls one id.
            call = replace(call, id=new_call_id())
        self.to_run[call.id] = call
        return call
