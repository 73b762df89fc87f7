"""A reply whose scaffolding is broken, or that holds nothing else."""

from collections.abc import Iterator

from trueloom.gate.checks.check import built_in
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.turn import Finding, Policy

SLUG = "off_spec"


def find(reading: Reading) -> Iterator[Finding]:
    turn = reading.turn
    for start, end in turn.broken_scaffolding:
        yield Finding(
            SLUG,
            start,
            end,
            "This text opens as scaffolding and cannot be read as such.",
            "Close every marker and block that you open, and keep them out of the answer.",
        )
    if turn.whole and not turn.reply.strip():
        yield Finding(
            SLUG,
            evidence="Nothing is left of the reply once its scaffolding is stripped.",
            coaching="Write an answer for the user after the marker.",
        )


CHECK = built_in(SLUG, find, "Broken scaffolding, or nothing left after stripping.", Policy.RECORD)
