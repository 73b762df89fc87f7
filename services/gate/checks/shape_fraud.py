"""A reply that declares itself a result, and claims work, with no call behind it."""

from collections.abc import Iterator

from trueloom.gate.checks.check import Check
from trueloom.gate.checks.false_claims import false_claims
from trueloom.gate.evidence.view import Evidence
from trueloom.gate.turn import Finding, Shape

SLUG = "shape_fraud"


def find(evidence: Evidence) -> Iterator[Finding]:
    if evidence.turn.shape is not Shape.RESULT or evidence.turn.calls:
        return
    for false in evidence.shared(false_claims):
        if not false.failure:
            yield Finding(
                SLUG,
                false.sentence.start,
                false.sentence.end,
                "The reply is declared a result and claims an action, but the turn made no call.",
                "Do the work with your tools before you declare a result, or say what is not done.",
            )


CHECK = Check(SLUG, find, "Declares a result and claims an action, with no call at all.")
