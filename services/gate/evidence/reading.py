"""What the built-in checks have read from a turn, shared between them."""

from collections.abc import Callable
from typing import Any, TypeVar

from trueloom.gate.evidence.cues import cue
from trueloom.gate.evidence.lazy import lazy
from trueloom.gate.evidence.record import Record
from trueloom.gate.evidence.sentences import Sentence, read_sentences
from trueloom.gate.turn import Turn

T = TypeVar("T")


class Reading:
    """Nothing is read until a check asks for it, and nothing twice."""

    def __init__(self, turn: Turn, record: Record | None = None) -> None:
        self.turn = turn
        self.record = record or Record(turn)
        self._shared: dict[Callable[[Reading], Any], Any] = {}
        self._cues: dict[str, bool] = {}

    @lazy
    def sentences(self) -> list[Sentence]:
        """The reply's prose, without its code blocks, tables and quoted matter."""
        reply, step = self.turn.reply, self.turn.last_step
        if not 0 < step < len(reply):
            return read_sentences(reply)
        # A step may end with no full stop, and the next must not run on from it.
        return read_sentences(reply[:step]) + read_sentences(reply[step:], offset=step)

    @lazy
    def last_step(self) -> list[Sentence]:
        step = self.turn.last_step
        return [each for each in self.sentences if each.start >= step] if step else self.sentences

    @lazy
    def words(self) -> frozenset[str]:
        """Every word of the prose. A cue with no key among them is not looked for."""
        return frozenset().union(*[sentence.words for sentence in self.sentences])

    @lazy
    def has_code(self) -> bool:
        return "```" in self.turn.reply

    def says(self, name: str) -> bool:
        """Whether any sentence of the reply holds the named cue."""
        if name not in self._cues:
            wanted = cue(name)
            self._cues[name] = wanted.may_be_in(self.words) and any(
                map(wanted.find, self.sentences)
            )
        return self._cues[name]

    def may_say(self, name: str) -> bool:
        """Whether the reply holds the cue, or is not whole and so may yet come to it."""
        return not self.turn.whole or self.says(name)

    def shared(self, question: Callable[["Reading"], T]) -> T:
        """The answer to a question that is put more than once, worked out once."""
        if question not in self._shared:
            self._shared[question] = question(self)
        result: T = self._shared[question]
        return result
