"""The cleaned reply as it grows, with what was stripped from it and where its steps begin."""

from io import StringIO

from trueloom.gate.stream.outlet import Outlet
from trueloom.gate.stream.scaffolding import Scaffolding
from trueloom.gate.stream.scanner import Broken, Marker, Piece
from trueloom.gate.stream.steps import Steps

_MOST_BROKEN = 100


class Transcript:
    def __init__(self) -> None:
        self.text = StringIO(newline="")
        self.steps = Steps()
        self.scaffolding: list[Scaffolding] = []
        self.broken: list[tuple[int, int]] = []

    def record(self, pieces: list[Piece], outlet: Outlet) -> str:
        """Keeps the pieces and passes them to the outlet. Returns what that lets go."""
        released = []
        for piece in pieces:
            match piece:
                case str():
                    self.text.write(piece)
                    released.append(outlet.text(piece))
                case Marker(shape):
                    outlet.marker(shape)
                    if shape is None:
                        self._mark_broken(0)
                case Broken(length):
                    self._mark_broken(length)
                case Scaffolding():
                    self.scaffolding.append(piece)
        return "".join(released)

    def end_step(self, *, by_call: bool) -> None:
        self.steps.end(self.text.tell(), by_call=by_call)

    def _mark_broken(self, length: int) -> None:
        if len(self.broken) < _MOST_BROKEN:
            self.broken.append((self.text.tell(), self.text.tell() + length))
