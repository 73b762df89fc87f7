"""The grammar of what may follow `[[`.

Every decision is made from a window of at most `WINDOW` characters, and none is made while more
input could change it. That is what makes the scanner linear, and blind to how deltas are cut.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto

from trueloom.gate.turn import Shape

WINDOW = 256


class Place(Enum):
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
class Reading:
    """What the first `length` characters of a window are. A marker of no known shape has None."""

    kind: Kind
    length: int = 0
    shape: Shape | None = None


TEXT = Reading(Kind.TEXT)
UNDECIDED = Reading(Kind.UNDECIDED)

_SHAPES = {shape.value: shape for shape in Shape}
_KEYWORDS = ("shape", "understanding", *_SHAPES)
_OPENING = re.compile(r"\[\[\s*([A-Za-z]*)\s*")
_SHAPE_REST = re.compile(r":([\w\s|/<>\"'-]*)(\]{0,2})")
_UNDERSTANDING_REST = re.compile(r":\s*")
_BARE_REST = re.compile(r"(\]{0,2})[ \t\r]*")
_CODE_OR_LINE_END = re.compile(r"[`\n]")


def read_brackets(window: str, place: Place, *, in_span: bool, final: bool) -> Reading:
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
        reading = _shape(window, at, place, more)
    elif word == "understanding":
        reading = _understanding(window, at, more)
    elif word in _SHAPES and place is not Place.MID_LINE:
        reading = _bare(window, at, _SHAPES[word], place, more=more, ended=final and not full)
    else:
        return TEXT
    return _unless_code(reading, window, more) if in_span and reading.length else reading


def _shape(window: str, at: int, place: Place, more: bool) -> Reading:
    rest = _SHAPE_REST.match(window, at)
    if rest is None:
        return TEXT
    if rest[2] != "]]":
        return UNDECIDED if more and rest.end() == len(window) else Reading(Kind.BROKEN, rest.end())
    shape = _SHAPES.get(rest[1].strip().strip("\"'<>").lower())
    # Further in, [[Shape: Circle]] is more likely a wiki link than a marker gone wrong.
    return Reading(Kind.MARKER, rest.end(), shape) if shape or place is Place.HEAD else TEXT


def _understanding(window: str, at: int, more: bool) -> Reading:
    rest = _UNDERSTANDING_REST.match(window, at)
    if rest is None:
        return TEXT
    if window.startswith("{", rest.end()):
        return Reading(Kind.UNDERSTANDING, rest.end())
    return UNDECIDED if more and rest.end() == len(window) else Reading(Kind.BROKEN, rest.end())


def _bare(window: str, at: int, shape: Shape, place: Place, *, more: bool, ended: bool) -> Reading:
    rest = _BARE_REST.match(window, at)
    assert rest is not None
    at_end = rest.end() == len(window)
    alone = window.startswith("\n", rest.end()) or (at_end and ended)
    if rest[1] == "]]" and (place is Place.HEAD or alone):
        return Reading(Kind.MARKER, rest.end(1), shape)
    return UNDECIDED if more and at_end else TEXT


def _unless_code(reading: Reading, window: str, more: bool) -> Reading:
    """A backtick makes code only if another follows on its line. A stray one hides nothing."""
    found = _CODE_OR_LINE_END.search(window)
    if found is None:
        return UNDECIDED if more else reading
    return TEXT if found[0] == "`" else reading
