"""Guarded mode: lets text go one checked sentence at a time.

Only new text is searched for a sentence's end, and a sentence is checked once, so cost is linear.
The sentence that trips a check is the exception: it is checked again when the evidence changes.
"""

import re
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from trueloom.gate.stream.markdown import CodeTracker
from trueloom.gate.stream.scanner import SPECIAL

_CLOSERS = "[\"')\\]*_”’]{0,3}"
_NO_ABBREVIATION = r"(?<!\b[A-Za-z]\.) (?<!\b[DM][rs]\.) (?<!\bMrs\.) (?<!\bvs\.)"
LONGEST_END = 4
"""A sentence's end may begin this many characters before the one that completes it."""


def _ending(also: str = "", only_if: str = "") -> re.Pattern[str]:
    """A line's end or a sentence's. A pattern that opens on a class is searched for quickly."""
    pattern = rf"[{also}\n。！？.!?…] (?: (?<![.!?…]) | {only_if} {_CLOSERS} \s )"
    return re.compile(pattern, re.VERBOSE)


find_special_or_end = _ending(also=SPECIAL).search
"""It needs no text from before, since it takes an abbreviation for an end too."""
_END = _ending(only_if=_NO_ABBREVIATION)
_OPEN_END = re.compile(rf"[.!?…]{_CLOSERS}\Z")
_CONTEXT = 16  # More than `_END` can match or look behind.
_FENCE = re.compile(r"`{3,}|~{3,}")
# A longer sentence that has tripped waits for Finish: checking it after every call is not linear.
_LONGEST_RECHECKED = 2_000


class _Sentence(NamedTuple):
    text: str
    step: int
    standalone: str
    """The text as it should be read out of context: a line of code is still in its fence."""


Trips = Callable[[str, bool], bool]
"""Given a sentence and whether its step is over: has it a finding that asks for a retry?"""


class Guard:
    def __init__(self) -> None:
        self.tripped = False
        self._step = 0
        self._code = CodeTracker()
        self._unfinished: list[str] = []
        self._context = ""
        self._sentences: deque[_Sentence] = deque()

    @property
    def about_to_end(self) -> bool:
        """Whether the next text may complete an end that has begun."""
        return _OPEN_END.search(self._context, len(self._context) - LONGEST_END) is not None

    def feed(self, text: str, trips: Trips) -> str:
        buffer, start = self._context + text, len(self._context)
        for end in _END.finditer(buffer):
            if end.end() > start:
                self._close_sentence(buffer[start : end.end()])
                start = end.end()
        self._unfinished.append(buffer[start:])
        self._context = buffer[-_CONTEXT:]
        return self._release(trips) if self._sentences and not self.tripped else ""

    def end_step(self) -> None:
        """From here on, what the step gave up on, asked or announced does not count against it."""
        self._close_sentence("")
        self._step, self._code, self._context = self._step + 1, CodeTracker(), ""

    def reconsider(self, trips: Trips) -> str:
        if self.tripped and len(self._sentences[0].text) > _LONGEST_RECHECKED:
            return ""
        return self._release(trips)

    def _close_sentence(self, last: str) -> None:
        text = "".join(self._unfinished) + last
        self._unfinished.clear()
        if not text:
            return
        fence, at = self._code.fence, 0
        standalone = f"{fence}\n{text}\n{fence}" if fence else text
        self._sentences.append(_Sentence(text, self._step, standalone))
        for run in _FENCE.finditer(text) if "```" in text or "~~~" in text else ():
            self._code.text(text[at : run.start()])
            self._code.run(run[0])
            at = run.end()
        self._code.text(text[at:])

    def _release(self, trips: Trips) -> str:
        released = []
        self.tripped = False
        while self._sentences:
            sentence = self._sentences[0]
            step_over = sentence.step < self._step
            if not sentence.text.isspace() and trips(sentence.standalone, step_over):
                self.tripped = True
                break
            released.append(self._sentences.popleft().text)
        return "".join(released)
