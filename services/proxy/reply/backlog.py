"""The frames that the caller has not had yet.

Invariants:
- Frames leave in the order in which they came, and as they came, unless one of text is cut in two.
- No text leaves before it has been released.

Text is measured in UTF-16 units, since a server in JavaScript may split a character between two
frames, and the gate releases it whole.
"""

import json
from collections import deque
from itertools import accumulate

from trueloom.proxy.apis.parts import Frame, ReplyFormat, Timing


class Backlog:
    def __init__(self, reply: ReplyFormat) -> None:
        self.frames: deque[Frame] = deque()
        self.begun = False
        self.released = 0
        self._reply = reply
        self._sent = 0
        self._awaited = bytearray()

    def awaits(self, text: str) -> None:
        """This text is on its way to the gate."""
        self._awaited += _utf16(text)

    def release(self, text: str) -> None:
        """The gate's fallback comes as a release too, and must not let the model's words out."""
        if self._awaited.startswith(encoded := _utf16(text)):
            del self._awaited[: len(encoded)]
            self.released += len(encoded) // 2

    def exempt(self, text: str) -> None:
        """This text needs no release."""
        self.released += units(text)

    def take(self) -> list[Frame]:
        """The frames that may go now."""
        ready: list[Frame] = []
        at = 0
        while at < len(self.frames):
            frame = self.frames[at]
            if frame.timing in (Timing.WITH_NEXT, Timing.CLOSING):
                at += 1
                continue
            if frame.timing is Timing.LAST or not self._is_released(frame, at):
                break
            ready += (self._leave() for _ in range(at + 1))
            at = 0
        return ready

    def take_all(self) -> list[Frame]:
        return [self._leave() for _ in range(len(self.frames))]

    def _is_released(self, frame: Frame, at: int) -> bool:
        """If only its head is, that becomes a frame of its own."""
        room = self.released - self._sent
        if units(frame.text) <= room:
            return True
        divisible = frame.timing is Timing.TEXT and frame.divisible
        head = first_units(frame.text, room) if divisible else ""
        if not head.strip():
            return False
        event = json.loads(frame.data) if isinstance(frame.data, str) else frame.data
        rest = frame.text[len(head) :]
        self.frames[at] = Frame(Timing.TEXT, frame.block, rest, self._reply.with_text(event, rest))
        first = self._reply.with_text(event, head)
        self.frames.insert(at, Frame(Timing.TEXT, frame.block, head, first))
        return True

    def _leave(self) -> Frame:
        frame = self.frames.popleft()
        self.begun = True
        self._sent += units(frame.text)
        if frame.block is not None:
            block = self._reply.blocks[frame.block]
            block.begun = True
            block.closed |= frame.timing is Timing.CLOSING
            block.sent += len(frame.text)
        return frame


def units(text: str) -> int:
    return len(text) if text.isascii() else len(_utf16(text)) // 2


def first_units(text: str, count: int) -> str:
    if text.isascii() or not count:
        return text[:count]
    return text[: sum(total <= count for total in accumulate(map(units, text)))]


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")
