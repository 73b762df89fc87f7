"""Finds where a block of scaffolding ends. Each character is walked once, as it arrives."""

import re
from dataclasses import dataclass
from enum import StrEnum


class ScaffoldingKind(StrEnum):
    UNDERSTANDING = "understanding"
    THINK = "think"


@dataclass(frozen=True, slots=True)
class Scaffolding:
    """A block that the model wrote for the platform. `content` stood between its delimiters."""

    kind: ScaffoldingKind
    content: str


@dataclass(frozen=True, slots=True)
class BlockEnd:
    """How a block ended: stripped, or to be shown. `rest` was read but lies beyond it."""

    stripped: Scaffolding | None = None
    shown: str = ""
    rest: str = ""
    cut_off: bool = False


class ThinkBlock:
    """`<think>…</think>`."""

    OPENER = "<think>"
    _CLOSER = re.compile("</think>", re.IGNORECASE | re.ASCII)

    def __init__(self, opener: str) -> None:
        self._opener = opener
        self._parts: list[str] = []
        self._tail = ""

    def feed(self, text: str) -> BlockEnd | None:
        text = self._tail + text
        if closer := self._CLOSER.search(text):
            return BlockEnd(self._ending_with(text[: closer.start()]), rest=text[closer.end() :])
        keep = len(self._CLOSER.pattern) - 1
        self._parts.append(text[:-keep])
        self._tail = text[-keep:]
        return None

    def end(self) -> BlockEnd:
        """The model was stopped in mid-thought, and reasoning is not a reply."""
        return BlockEnd(self._ending_with(self._tail), cut_off=True)

    def as_text(self) -> BlockEnd:
        """The model finished without closing the block, so its answer is somewhere inside."""
        return BlockEnd(shown=self._opener + "".join(self._parts) + self._tail, cut_off=True)

    def _ending_with(self, last: str) -> Scaffolding:
        return Scaffolding(ScaffoldingKind.THINK, "".join(self._parts) + last)


class UnderstandingBlock:
    """`[[UNDERSTANDING: {…}]]`, read by two brace walks at once.

    One skips JSON strings, and is right while the quoting is sound. Models double their quotes, so
    the other counts every brace. Its end is used as soon as the quoting proves unsound, or if the
    first walk finds no end within `PATIENCE` characters of it.
    """

    MAX_LENGTH = 65_536
    PATIENCE = 1_024

    def __init__(self, opener: str) -> None:
        self._opener = opener
        self._parts: list[str] = []
        self._length = 0
        self._quotes = _Quotes()
        self._depth = 0
        self._literal_depth = 0
        # How many `]` follow the last `}`, while nothing else does.
        self._brackets: int | None = None
        self._literal_end = 0

    def feed(self, text: str) -> BlockEnd | None:
        self._parts.append(text)
        for character in text:
            self._length += 1
            if self._walk(character):
                return self._closed_at(self._length)
            if self._hopeless():
                return self.end()
        return None

    def end(self) -> BlockEnd:
        if self._literal_end:
            return self._closed_at(self._literal_end)
        read = "".join(self._parts)
        return BlockEnd(
            shown=self._opener + read[: self._length], rest=read[self._length :], cut_off=True
        )

    def _walk(self, character: str) -> bool:
        """Whether the block ends with this character, by the walk that skips strings."""
        quoted = self._quotes.walk(character)
        if character in "{}":
            step = 1 if character == "{" else -1
            self._literal_depth += step
            self._depth += 0 if quoted else step
        if not self._completes_closer(character):
            return False
        if self._literal_depth <= 0 and not self._literal_end:
            self._literal_end = self._length
        return self._depth <= 0 and not quoted

    def _completes_closer(self, character: str) -> bool:
        if character == "}":
            self._brackets = 0
        elif character == "]" and self._brackets is not None:
            self._brackets += 1
            return self._brackets == 2
        elif not character.isspace():
            self._brackets = None
        return False

    def _hopeless(self) -> bool:
        if self._literal_end:
            return self._quotes.unsound or self._length - self._literal_end >= self.PATIENCE
        left_the_object = self._depth <= 0 and self._literal_depth <= 0 and self._brackets is None
        return (left_the_object and not self._quotes.unsound) or self._length >= self.MAX_LENGTH

    def _closed_at(self, end: int) -> BlockEnd:
        read = "".join(self._parts)
        content = read[: read.rindex("}", 0, end) + 1]
        return BlockEnd(Scaffolding(ScaffoldingKind.UNDERSTANDING, content), rest=read[end:])


class _Quotes:
    """Follows JSON strings, and notices quoting that JSON would not allow."""

    def __init__(self) -> None:
        self.unsound = False
        self._inside = False
        self._escaped = False
        self._just_closed = False

    def walk(self, character: str) -> bool:
        """Whether a string is open after this character."""
        if self._escaped:
            self._escaped = False
        elif self._inside:
            self._escaped = character == "\\"
            self._just_closed = character == '"'
            self._inside = not self._just_closed
        elif not character.isspace():
            if character == "\\" or (self._just_closed and character not in ",:}]"):
                self.unsound = True
            self._just_closed = False
            self._inside = character == '"'
        return self._inside
