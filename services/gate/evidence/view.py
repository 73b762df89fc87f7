"""The view of a turn that every check is given. It is public, and so is kept small."""

from trueloom.formats.tools import ToolCall
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.evidence.record import Record
from trueloom.gate.turn import Turn


class Evidence:
    """A turn, and what can be told from it. Each part is worked out when first asked for."""

    def __init__(self, turn: Turn) -> None:
        self._reading = Reading(turn)

    @property
    def turn(self) -> Turn:
        return self._reading.turn

    @property
    def sentences(self) -> tuple[tuple[int, int], ...]:
        """The start and end in `turn.reply` of each sentence, less code, tables and drafts."""
        return tuple((sentence.start, sentence.end) for sentence in self._reading.sentences)

    @property
    def writes(self) -> tuple[ToolCall, ...]:
        """This turn's calls that changed something, or may have."""
        return self._reading.record.writes

    @property
    def failures(self) -> tuple[ToolCall, ...]:
        """This turn's calls that failed, by their outcome or by their result."""
        return self._reading.record.failures


def evidence_from(turn: Turn, record: Record) -> Evidence:
    """Evidence that starts from what was read of the turn before."""
    evidence = Evidence.__new__(Evidence)
    evidence._reading = Reading(turn, record)
    return evidence


def reading_of(evidence: Evidence) -> Reading:
    """All that lies behind the evidence, for the built-in checks."""
    return evidence._reading
