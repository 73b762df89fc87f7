"""Sorts a reply's text into what the gate judges and what the caller is shown."""

from trueloom.gate import Gate, Mode, Start

_OPENER, _CLOSER = "<think>", "</think>"


class Thinking:
    """Sets apart a leading `<think>` block, which the caller gets and the gate does not."""

    def __init__(self) -> None:
        self._head: str | None = ""  # The text so far, while it may still become the opener.
        self._tail: str | None = None  # Inside the block, enough to find a closer that was split.
        self._just_closed = False

    def split(self, text: str) -> tuple[str, str]:
        """The thinking, with the blank space around it, and the reply."""
        if self._head is not None:
            text = self._head + text
            if _OPENER.startswith(text.lstrip()):
                self._head = text
                return "", ""
            self._head, self._tail = None, "" if text.lstrip().startswith(_OPENER) else None
        end = 0
        if self._tail is not None:
            seen = self._tail + text
            if (at := seen.find(_CLOSER)) < 0:
                self._tail = seen[-len(_CLOSER) :]
                return text, ""
            end, self._tail, self._just_closed = at + len(_CLOSER) - len(self._tail), None, True
        if self._just_closed:
            end = len(text) - len(text[end:].lstrip())
            self._just_closed = end == len(text)
        return text[:end], text[end:]

    def end(self) -> str:
        """What was kept back in case it opened a block."""
        kept = self._head or ""
        self._head = None if kept else self._head
        return kept


class Markers:
    """Strips markers just as the gate does, so that each frame knows what is left of its text."""

    def __init__(self) -> None:
        self._gate = Gate(Start(mode=Mode.SHADOW), checks=())

    def strip(self, text: str, *, ends_step: bool = False) -> str:
        return self._gate.feed(text) + (self._gate.end_step() if ends_step else "")
