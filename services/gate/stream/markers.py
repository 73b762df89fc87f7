"""The grammar of what may follow `[[`.

Every decision is made from a window of at most `WINDOW` characters, and none is made while more
input could change it. That is what makes the scanner linear, and blind to how deltas are cut.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto

from trueloom.gate.turn import Shape

WINDOW = 256


class Spot(Enum):
    """Where in a step the brackets stand."""

    HEAD = auto()
    LINE_START = auto()
    MID_LINE = auto()


class Kind(Enum):
    TEXT = auto()
    UNDECIDED = auto()
    MARKER = auto()
    UNDERSTANDING = auto()
    BROKEN = auto()


@dataclass(frozen=True, slots=True)
class Brackets:
    """What the first `length` characters of a window are. A marker of no known shape has None."""

    kind: Kind
    length: int = 0
    shape: Shape | None = None


TEXT = Brackets(Kind.TEXT)
UNDECIDED = Brackets(Kind.UNDECIDED)

_SHAPES = {shape.value: shape for shape in Shape}
_KEYWORDS = ("shape", "understanding", *_SHAPES)
_OPENING = re.compile(r"\[\[\s*([A-Za-z]*)\s*")
_SHAPE_REST = re.compile(r":([\w\s|/<>\"'-]*)(\]{0,2})")
_UNDERSTANDING_REST = re.compile(r":\s*")
_BARE_REST = re.compile(r"(\]{0,2})[ \t\r]*")
_CODE_OR_LINE_END = re.compile(r"[`\n]")


def read_brackets(window: str, spot: Spot, *, in_span: bool, final: bool) -> Brackets:
    """Reads the brackets that open `window`. `in_span` says that a backtick is open on the line."""
    full = len(window) == WINDOW
    more = not (final or full)
    opening = _OPENING.match(window)
    if opening is None:
        return UNDECIDED if more else TEXT
    word, at = opening[1].lower(), opening.end()
    if at == len(window):
        return UNDECIDED if more and any(k.startswith(word) for k in _KEYWORDS) else TEXT
    if word == "shape":
        read = _shape(window, at, spot, more)
    elif word == "understanding":
        read = _understanding(window, at, more)
    elif word in _SHAPES and spot is not Spot.MID_LINE:
        read = _bare(window, at, _SHAPES[word], spot, more=more, ended=final and not full)
    else:
        return TEXT
    return _unless_code(read, window, more) if in_span and read.length else read


def _shape(window: str, at: int, spot: Spot, more: bool) -> Brackets:
    rest = _SHAPE_REST.match(window, at)
    if rest is None:
        return TEXT
    if rest[2] != "]]":
        return _broken(rest.end(), window, more)
    shape = _SHAPES.get(rest[1].strip().strip("\"'<>").lower())
    # Further in, [[Shape: Circle]] is more likely a wiki link than a marker gone wrong.
    return Brackets(Kind.MARKER, rest.end(), shape) if shape or spot is Spot.HEAD else TEXT


def _understanding(window: str, at: int, more: bool) -> Brackets:
    rest = _UNDERSTANDING_REST.match(window, at)
    if rest is None:
        return TEXT
    if window.startswith("{", rest.end()):
        return Brackets(Kind.UNDERSTANDING, rest.end())
    return _broken(rest.end(), window, more)


def _broken(length: int, window: str, more: bool) -> Brackets:
    return UNDECIDED if more and length == len(window) else Brackets(Kind.BROKEN, length)


def _bare(window: str, at: int, shape: Shape, spot: Spot, *, more: bool, ended: bool) -> Brackets:
    rest = _BARE_REST.match(window, at)
    assert rest is not None
    at_end = rest.end() == len(window)
    alone = window.startswith("\n", rest.end()) or (at_end and ended)
    if rest[1] == "]]" and (spot is Spot.HEAD or alone):
        return Brackets(Kind.MARKER, rest.end(1), shape)
    return UNDECIDED if more and at_end else TEXT


def _unless_code(read: Brackets, window: str, more: bool) -> Brackets:
    """A backtick makes code only if another follows on its line. A stray one hides nothing."""
    found = _CODE_OR_LINE_END.search(window)
    if found is None:
        return UNDECIDED if more else read
    return TEXT if found[0] == "`" else read
