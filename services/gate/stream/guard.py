"""Guarded mode: lets text go one checked sentence at a time.

Only new text is searched for a sentence's end, and a sentence is checked once, so cost is linear.
The sentence that trips a check is the exception: it is checked again when the evidence changes.
"""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from trueloom.gate.stream.markdown import CodeTracker

_END = re.compile(
    r"""[\n。！？]
      | (?: [!?…] | (?<!\b[A-Za-z]) (?<!\b[DM][rs]) (?<!\bMrs) (?<!\bvs) \. )
        ["')\]*_”’]{0,3} \s""",
    re.VERBOSE,
)
_CONTEXT = 16  # More than `_END` can match or look behind.
_FENCE = re.compile(r"`{3,}|~{3,}")
# A longer sentence that has tripped waits for Finish: checking it after every call is not linear.
_LONGEST_RECHECKED = 2_000


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    step: int
    fence: str
    """The fence that was open where it starts, if any."""

    @property
    def standalone(self) -> str:
        """The text as it should be read out of context: a line of code is still in its fence."""
        return f"{self.fence}\n{self.text}\n{self.fence}" if self.fence else self.text


Trips = Callable[[str, bool], bool]
"""Given a sentence and whether its step is over: has it a finding that asks for a retry?"""


class Guard:
    def __init__(self) -> None:
        self.tripped = False
        self._step = 0
        self._code = CodeTracker()
        self._unfinished: list[str] = []
        self._context = ""
        self._sentences: deque[Sentence] = deque()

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
        self._sentences.append(Sentence(text, self._step, self._code.fence))
        at = 0
        for run in _FENCE.finditer(text):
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
