"""Separates one step's text from its markers and scaffolding.

Invariants:
- The pieces depend on the text alone: not on how it is cut, on the mode or on a clock.
- Every character comes out once, in order, as text or as part of something stripped.

Cost is linear. Between deltas at most `markers.WINDOW` characters are carried and read again. An
open block is walked once; if it proves to be text it is scanned once more, with blocks disabled.
"""

import re
from collections import deque
from dataclasses import dataclass

from trueloom.gate.stream.markdown import CodeTracker
from trueloom.gate.stream.markers import WINDOW, Kind, Spot, read_brackets
from trueloom.gate.stream.scaffolding import BlockEnd, Scaffolding, ThinkBlock, UnderstandingBlock
from trueloom.gate.turn import Shape


@dataclass(frozen=True, slots=True)
class Marker:
    """A shape marker. The shape is None if it names none that is known."""

    shape: Shape | None


@dataclass(frozen=True, slots=True)
class Broken:
    """The next `length` characters of text opened as scaffolding and could not be read as such."""

    length: int = 0


Piece = str | Marker | Scaffolding | Broken

SPECIAL = "\\[`~\ud800-\udfff"
"""The characters that could open a marker or code, or be half a character, as a regex's class."""

find_special = re.compile(f"[{SPECIAL}]").search
_LONGEST_RUN = 32
_NEXT = re.compile(rf"\[(?=\[|\Z)|`{{1,{_LONGEST_RUN}}}|~{{1,{_LONGEST_RUN}}}")
_BLANK = re.compile(r"\s+")
# BlockEnd a block copies what is left of the buffer, so a huge delta is taken in slices.
_SLICE = 2_048


class Verbatim:
    """Stands in for the scanner where the model was not asked for markers: all of it is text."""

    idle = True

    def feed(self, text: str) -> list[Piece]:
        return [text] if text else []

    def end(self, *, said_all: bool = False) -> list[Piece]:
        return []


class Scanner:
    def __init__(self) -> None:
        self._code = CodeTracker()
        self._queue: deque[tuple[str, bool]] = deque()
        self._pieces: list[Piece] = []
        self._carry = ""
        self._block: ThinkBlock | UnderstandingBlock | None = None
        self._spent = 0  # So much of the buffer's start was in a block, and may not open another.
        self._at_head = True
        self._head_blank: list[str] = []
        self._strip_blank = False

    @property
    def idle(self) -> bool:
        """Whether it is in the midst of ordinary text, with nothing undecided."""
        return not (self._carry or self._block or self._at_head or self._strip_blank)

    def feed(self, text: str) -> list[Piece]:
        if text and self.idle and not find_special(text):
            self._code.text(text)
            return [text]
        for start in range(0, len(text), _SLICE):
            self._queue.append((text[start : start + _SLICE], False))
        self._drain()
        return self._take()

    def end(self, *, said_all: bool = False) -> list[Piece]:
        """The step is over, and with `said_all` the reply too, by the model's own choice."""
        if said_all and isinstance(self._block, ThinkBlock):
            self._end_block(self._block.as_text())
            self._drain()
        while self._carry or self._block:
            if self._block:
                self._end_block(self._block.end())
            else:
                self._scan("", final=True)
            self._drain()
        self._leave_head()
        return self._take()

    def _take(self) -> list[Piece]:
        pieces, self._pieces = self._pieces, []
        return pieces

    def _drain(self) -> None:
        while self._queue:
            text, spent = self._queue.popleft()
            if spent:
                self._spent = len(self._carry) + len(text)
            self._scan(text, final=False)

    def _scan(self, text: str, *, final: bool) -> None:
        buffer, self._carry, at = self._carry + text, "", 0
        while at < len(buffer):
            if self._block:
                if ending := self._block.feed(buffer[at:]):
                    self._end_block(ending)
                return
            taken = self._read(buffer, at, final)
            if not taken:
                self._carry = buffer[at:]
                return
            at += taken
            self._spent = max(self._spent - taken, 0)

    def _read(self, buffer: str, at: int, final: bool) -> int:
        """Reads one thing and returns its length, or zero if only more input can decide it."""
        if (self._at_head or self._strip_blank) and (blank := _BLANK.match(buffer, at)):
            return self._blank(blank[0])
        if self._at_head and buffer[at] == "<":
            return self._think(buffer[at : at + len(ThinkBlock.OPENER)], final)
        found = _NEXT.search(buffer, at)
        if found is None or found.start() > at:
            return self._text(buffer[at : found.start() if found else None])
        if found[0] == "[":
            return self._brackets(buffer[at : at + WINDOW], final)
        if found.end() == len(buffer) and len(found[0]) < _LONGEST_RUN and not final:
            return 0
        self._code.run(found[0])
        return self._text(found[0])

    def _blank(self, blank: str) -> int:
        self._code.text(blank)
        if not self._strip_blank:
            self._head_blank.append(blank)
        return len(blank)

    def _think(self, window: str, final: bool) -> int:
        if window.lower() == ThinkBlock.OPENER:
            self._block = ThinkBlock(window)
            return len(window)
        return 0 if ThinkBlock.OPENER.startswith(window.lower()) and not final else self._text("<")

    def _brackets(self, window: str, final: bool) -> int:
        if self._code.fence:
            return self._text("[")
        found = read_brackets(window, self._spot(), in_span=bool(self._code.span), final=final)
        match found.kind:
            case Kind.UNDECIDED:
                return 0
            case Kind.MARKER:
                self._strip(Marker(found.shape))
                return found.length
            case Kind.UNDERSTANDING if not self._spent:
                self._block = UnderstandingBlock(window[: found.length])
                return found.length
            case Kind.BROKEN:
                self._leave_head()
                self._pieces.append(Broken(found.length))
        return self._text("[")

    def _spot(self) -> Spot:
        if self._at_head:
            return Spot.HEAD
        return Spot.LINE_START if self._code.line_start else Spot.MID_LINE

    def _end_block(self, ending: BlockEnd) -> None:
        self._block = None
        self._queue.appendleft((ending.rest, False))
        if ending.stripped:
            self._strip(ending.stripped)
        else:
            self._leave_head()
            self._queue.appendleft((ending.shown, True))
        if ending.cut_off:
            self._pieces.append(Broken(len(ending.shown)))

    def _strip(self, piece: Marker | Scaffolding) -> None:
        self._head_blank.clear()
        self._strip_blank = self._at_head or isinstance(piece, Marker)
        self._pieces.append(piece)

    def _text(self, text: str) -> int:
        self._leave_head()
        self._strip_blank = False
        self._code.text(text)
        self._pieces.append(text)
        return len(text)

    def _leave_head(self) -> None:
        self._at_head = False
        if self._head_blank:
            self._pieces.append("".join(self._head_blank))
            self._head_blank.clear()
