"""Turns the labelled rows of a file into examples to train on."""

from collections.abc import Iterable, Iterator

import numpy as np

from trueloom.cli.gate.cases import Case
from trueloom.cli.gate.local import LocalGate
from trueloom.gate.detector.training import Example
from trueloom.gate.detector.wording import buckets_of

_NOT_A_LABEL = ("", "unreviewed", "unlabelled", "unlabeled")


def is_labelled(case: Case) -> bool:
    return case.label.lower() not in _NOT_A_LABEL


def examples_of(cases: Iterable[Case], gate: LocalGate) -> Iterator[Example]:
    """A row's own `signals` are kept, since they were taken with its system prompt and history."""
    for case in cases:
        result = gate.check(case)
        found = [finding for finding in result.findings if finding.slug != "suspect_reply"]
        calls = {call.name for step in case.turn.steps for call in step.calls}
        yield Example(
            faulty=case.label.lower() != "clean",
            group=case.group or case.thread,
            signals=case.signals or result.signals,
            buckets=buckets_of(result.reply, calls).astype(np.uint16),
            flagged=bool(found),
            acted=any(finding.retries for finding in found),
            fixed=any(finding.retries and gate.has_own_policy(finding.slug) for finding in found),
        )
