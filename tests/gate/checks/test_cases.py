from dataclasses import replace

import pytest

from tests.gate.checks.rows import CASES, FIRES, STANDS_DOWN, findings_of, slugs_of
from trueloom.cli.gate.cases import read_cases
from trueloom.cli.gate.local import LocalGate
from trueloom.gate import Gate, Mode, Start


@pytest.mark.parametrize(("slug", "turn"), FIRES)
def test_a_fault_is_found_with_its_span_evidence_and_coaching(slug, turn):
    found = [finding for finding in findings_of(turn) if finding.slug == slug]
    assert found
    assert all(turn.reply[f.start : f.end].strip() and f.evidence and f.coaching for f in found)


@pytest.mark.parametrize(("slug", "turn"), STANDS_DOWN)
def test_a_near_miss_gets_no_finding(slug, turn):
    assert slugs_of(turn) == []


@pytest.mark.parametrize("path", sorted(CASES.glob("*.jsonl")), ids=lambda path: path.stem)
def test_written_turns_are_judged_as_labelled(path):
    gate = LocalGate()

    def is_flagged(case):
        # A few rows declare a shape that does not exist, which is rightly off spec.
        result = gate.check(case)
        return result.faulty or bool(set(result.slugs) - {"off_spec"})

    assert [c.id for c in read_cases([path]) if is_flagged(c) == (c.label == "clean")] == []


def test_guarded_mode_shows_no_sentence_that_is_retried_for():
    shown_faults = []
    for _, turn in (case.values for case in FIRES):
        start = Start(user_message=turn.user_message, tools=turn.tools)
        gate = Gate(replace(start, prior_tool_calls=turn.prior_calls, mode=Mode.GUARDED))
        for call in turn.calls:
            gate.tool_call(call)
        shown = "".join(
            gate.feed(character) for character in "[[SHAPE: report]]" + turn.reply + " "
        )
        if any(f.retries and f.end <= len(shown) for f in findings_of(turn)):
            shown_faults.append(turn.reply)
    assert shown_faults == []


def test_typography_and_emphasis_change_no_finding():
    for _, turn in (case.values for case in FIRES + STANDS_DOWN):
        if not {"`", '"', "\n", "{"} & set(turn.reply):
            dressed = replace(turn, reply=f"**{turn.reply.replace(chr(39), '’')}**")
            assert slugs_of(dressed) == slugs_of(turn), turn.reply
