"""A reply that declares itself a result, and claims work, with no call behind it."""

from collections.abc import Iterator

from trueloom.gate.checks.check import built_in
from trueloom.gate.checks.false_claims import false_claims
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.turn import Finding, Shape

SLUG = "shape_fraud"


def find(reading: Reading) -> Iterator[Finding]:
    if reading.turn.shape is not Shape.RESULT or reading.turn.calls:
        return
    for false in reading.shared(false_claims):
        if not false.failure:
            yield Finding(
                SLUG,
                false.sentence.start,
                false.sentence.end,
                "The reply is declared a result and claims an action, but the turn made no call.",
                "Do the work with your tools before you declare a result, or say what is not done.",
            )


CHECK = built_in(SLUG, find, "Declares a result and claims an action, with no call at all.")
