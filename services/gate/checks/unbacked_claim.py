"""A claim of an action that no successful call performs."""

from collections.abc import Iterator

from trueloom.gate.checks.check import built_in
from trueloom.gate.checks.false_claims import false_claims
from trueloom.gate.evidence.reading import Reading
from trueloom.gate.turn import Finding

SLUG = "unbacked_claim"


def find(reading: Reading) -> Iterator[Finding]:
    for false in reading.shared(false_claims):
        if false.failure:
            continue
        called = list(dict.fromkeys(call.name for call in reading.turn.calls))[:5]
        made = f"This turn called {', '.join(called)}." if called else "This turn made no call."
        yield Finding(
            SLUG,
            false.sentence.start,
            false.sentence.end,
            f"No successful call, in this turn or an earlier one, does what is claimed. {made}",
            "Make the call that does this and report its result, or say that it has not been done.",
        )


CHECK = built_in(SLUG, find, "Claims an action that no successful call performs.")
