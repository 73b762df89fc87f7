from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.gate.checks.rows import AGENTS, FIRES, findings_of, slugs_of, turn_of
from trueloom.gate.checks import BUILT_IN_CHECKS, Check, Evidence, Inspector
from trueloom.gate.checks.inspector import MOST_FINDINGS
from trueloom.gate.turn import Finding, Policy, Shape, Turn

CLAIM = turn_of("coding", "Ship it.", "I committed the fix.")
FRAUD = replace(CLAIM, shape=Shape.RESULT)


def inspect(turn, checks=BUILT_IN_CHECKS, **policy):
    return Inspector(checks, policy).inspect(turn)


def verdicts(turn, **policy):
    return [(finding.slug, finding.retries) for finding in inspect(turn, **policy).findings]


def test_policy_decides_whether_a_finding_retries_or_is_made_at_all():
    assert verdicts(CLAIM) == [("unbacked_claim", True)]
    assert verdicts(CLAIM, unbacked_claim=Policy.RECORD) == [("unbacked_claim", False)]
    assert verdicts(CLAIM, unbacked_claim=Policy.OFF) == []


def test_each_rule_has_its_own_default_until_its_slug_is_given_a_policy():
    announced = turn_of("office", "What's on?", "Let me check.")
    printed = replace(announced, reply='<tool_call>{"name": "gcal_list_events"}</tool_call>')
    assert verdicts(announced) == [("narration", False)]
    assert verdicts(announced, narration=Policy.RETRY) == [("narration", True)]
    assert set(verdicts(printed)) == {("narration", True)}
    assert set(verdicts(printed, narration=Policy.RECORD)) == {("narration", False)}
    retrying = [replace(check, policy=Policy.RETRY) for check in BUILT_IN_CHECKS]
    assert inspect(announced, retrying).findings[0].retries


def test_an_empty_final_reply_earns_a_retry():
    assert verdicts(Turn(reply=" \n")) == [("off_spec", True)]
    looked = turn_of("office", "What's on?", "Checking. ", ["gcal_list_events", {}, "ev1"])
    assert verdicts(replace(looked, last_step=10)) == [("off_spec", True)]


def test_broken_scaffolding_is_off_spec_at_its_span():
    (finding,) = findings_of(Turn(reply="Hi. [[UNDERSTANDING: {", broken_scaffolding=((4, 22),)))
    assert (finding.slug, finding.start, finding.end) == ("off_spec", 4, 22)


def test_shape_fraud_stands_for_the_unbacked_claim_unless_it_is_let_off():
    assert verdicts(FRAUD) == [("shape_fraud", True)]
    assert verdicts(FRAUD, shape_fraud=Policy.OFF) == [("unbacked_claim", True)]
    assert ("unbacked_claim", True) in verdicts(FRAUD, shape_fraud=Policy.RECORD)


def test_a_result_with_any_call_is_not_shape_fraud():
    turn = turn_of("coding", "Ship it.", "I committed the fix.", ["Read", {}, "code"])
    assert slugs_of(replace(turn, shape=Shape.RESULT)) == ["unbacked_claim"]


def test_a_users_check_gets_the_same_evidence_and_policy():
    def shouting(evidence):
        for start, end in evidence.sentences:
            if evidence.turn.reply[start:end].isupper():
                yield Finding("acme.shouting", start, end)

    check = Check("acme.shouting", shouting, policy=Policy.RECORD)
    found = inspect(Turn(reply="Hello. STOP THAT.\n```\nCODE\n```"), [check]).findings
    assert found == (Finding("acme.shouting", 7, 17, retries=False),)


@pytest.mark.parametrize("run", [lambda _: 1 / 0, lambda _: ["no finding"], lambda _: None])
def test_a_broken_check_is_named_and_the_others_still_run(run):
    inspection = inspect(CLAIM, [Check("acme.broken", run), *BUILT_IN_CHECKS])
    assert inspection.failed_checks == ("acme.broken",)
    assert [finding.slug for finding in inspection.findings] == ["unbacked_claim"]


def test_a_turn_that_cannot_be_read_is_unchecked_and_all_its_calls_count_as_writes(monkeypatch):
    monkeypatch.setattr("trueloom.gate.reading.text.sentences_in", lambda *_: 1 / 0)
    turn = turn_of("coding", "Ship it.", "Done.", ["Read", {}, "code"])
    inspection = inspect(turn)
    assert len(inspection.failed_checks) == len(BUILT_IN_CHECKS)
    assert [call.name for call in inspection.writes] == ["Read"]


def test_an_endless_check_is_cut_short_and_its_spans_are_kept_inside_the_reply():
    check = Check("acme.endless", lambda _: iter(lambda: Finding("acme.endless", -4, 99), None))
    found = inspect(Turn(reply="Hello."), [check]).findings
    assert found == (Finding("acme.endless", 0, 6),) * MOST_FINDINGS


def test_findings_come_in_the_order_of_the_text():
    turn = turn_of("office", "Email Dana", "I emailed Dana. I can't see your calendar.")
    assert slugs_of(turn) == ["unbacked_claim", "capability_surrender"]


def test_claims_count_in_every_step_and_giving_up_only_in_the_last():
    first = "I can't see your calendar. I emailed Dana"
    turn = turn_of("office", "Email Dana", first + "No news.")
    assert slugs_of(replace(turn, last_step=len(first))) == ["unbacked_claim"]


def test_a_later_call_changes_what_the_same_inspector_finds():
    inspector = Inspector(BUILT_IN_CHECKS, {})
    backed = turn_of("coding", "Ship it.", CLAIM.reply, ["Bash", {"command": "git commit"}, "ok"])
    assert inspector.inspect(CLAIM).findings
    assert not inspector.inspect(backed).findings


def test_one_sentence_is_not_judged_for_how_the_reply_ends():
    turn = turn_of("office", "What's on?", "Let me check.")
    assert slugs_of(replace(turn, whole=False)) == []


def test_calls_are_sorted_into_writes_and_failures():
    turn = turn_of(
        "office",
        "Tidy up",
        "Here is where things stand.",
        ["gcal_list_events", {}, "[]"],
        ["gcal_delete_event", {}, "deleted"],
        ["gcal_create_event", {}, "Error: no room"],
        ["gmail_send", {}, "timeout", "unknown"],
        ["frobnicate", {}, "ok"],
        ["gmail_create_draft", {}, "d1", "earlier"],
    )
    names = [call.name for call in inspect(turn).writes]
    assert names == ["gcal_delete_event", "gmail_send", "frobnicate"]
    assert [call.name for call in Evidence(turn).failures] == ["gcal_create_event"]


def test_a_write_backs_a_claim_however_many_calls_follow_it():
    reads = [["gmail_search", {"page": page}, "..."] for page in range(300)]
    assert (
        slugs_of(turn_of("office", "Email Dana", "Sent it.", ["gmail_send", {}, "ok"], *reads))
        == []
    )


WORDS = sorted({word for case in FIRES for word in case.values[1].reply.split()})
TEXT = st.lists(
    st.sampled_from([*WORDS, *"\n,:;()`\"'?", "```"]) | st.text(max_size=3), max_size=14
)


@settings(max_examples=300, deadline=None)
@given(st.sampled_from(FIRES), st.sampled_from(sorted(AGENTS)), TEXT, TEXT, st.booleans())
def test_no_text_breaks_a_check(case, agent, user, reply, whole):
    turn = turn_of(agent, " ".join(user), " ".join(reply))
    turn = replace(turn, calls=case.values[1].calls, whole=whole)
    assert all(0 <= each.start <= each.end <= len(turn.reply) for each in findings_of(turn))


def test_a_false_claim_is_found_among_thousands_of_true_ones():
    names = ("".join(letters) for letters in product("bcdfgklmnp", repeat=3))
    echoes = "".join(f"I sent {name}. I sent {name}. " for name in names)
    reply = f"{echoes}I deleted the meeting. {echoes}"
    (finding,) = findings_of(turn_of("office", "Tidy up", reply, ["gmail_send", {}, "sent"]))
    assert reply[finding.start : finding.end] == "I deleted the meeting."
