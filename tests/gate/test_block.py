"""The policy `block` in the machine: what is withheld, and what stands in for it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.gate.replies import CHECKS, STEP_END, TIME_OUT, apply, cut, play
from trueloom.formats.tools import ToolAnnotations
from trueloom.gate import (
    BUILT_IN_CHECKS,
    Check,
    Finding,
    FinishReason,
    Gate,
    Limits,
    Mode,
    Policy,
    Start,
    Tool,
    ToolCall,
    ToolOutcome,
)
from trueloom.gate.checks import only_reads
from trueloom.runtime.errors import InvalidField

BLOCK = {"test.claim": Policy.BLOCK}
UNCONFIRMED = "I could not confirm that all you asked was done."
HOLDING_MODES = [Mode.LIVE, Mode.GUARDED, Mode.BUFFERED]
REFUND = ToolCall("refund_order", '{"card": "4242"}', '{"id": "re_77"}', ToolOutcome.SUCCEEDED)
EMAIL = ToolCall("send_email", '{"to": "ada"}', "Error: mailbox 9 is full", ToolOutcome.FAILED)
CANCEL = ToolCall("cancel_order", "{}", "timed out", ToolOutcome.UNKNOWN)


def blocked(*events, **start):
    return play(*events, **{"granted": False, "policy": BLOCK, "attempt": 3} | start)


fragments = st.sampled_from(
    ["[[SHAPE: chat]]", "[[SHAPE: question]]", "Fine. ", "é🚀 ", "\n", "```", "QUIT", "long " * 38]
)
steps = st.lists(fragments, max_size=5).map("".join)


@settings(max_examples=200)
@given(
    st.tuples(steps, steps, steps),
    st.lists(st.integers(0, 400), max_size=20),
    st.sampled_from(HOLDING_MODES),
    st.sampled_from(FinishReason),
    st.integers(0, 30),
    st.integers(0, 30),
)
def test_no_cut_timeout_or_replay_shows_blocked_text(
    parts, cuts, mode, reason, timeout_at, dies_at
):
    before, after, last = parts
    sent = [*cut(f"{before}CLAIM{after}", cuts), STEP_END, *cut(last, cuts)]
    first = Gate(Start(mode=mode, policy=BLOCK), CHECKS)
    timed = [*sent[:timeout_at], TIME_OUT, *sent[timeout_at:]]
    seen = "".join(apply(first, event) for event in timed[:dies_at])

    replay = blocked(*sent, mode=mode, reason=reason, shown_bytes=first.shown_bytes)

    screen = seen + replay.shown
    assert "C" not in screen
    assert screen.endswith(UNCONFIRMED)
    assert screen == replay.verdict.reply
    assert "Q" in screen or not replay.verdict.fault_shown


@pytest.mark.parametrize("mode", HOLDING_MODES)
@pytest.mark.parametrize("granted", [True, False])
def test_a_replay_after_the_fallback_shows_nothing_more(mode, granted):
    first = blocked("[[chat]] Fine. CLAIM.", mode=mode).verdict
    replay = blocked(
        "[[chat]] Fine. CLAIM.", mode=mode, shown_bytes=first.shown_bytes, granted=granted
    )
    assert (replay.shown, replay.verdict.reply) == ("", first.reply)


def test_what_is_kept_for_a_failed_retry_or_failed_coaching_is_the_fallback():
    for start in ({"granted": True}, {"mode": Mode.BUFFERED, "attempt": 1}):
        played = blocked("CLAIM.", **start)
        assert (played.shown, played.verdict.reply) == ("", UNCONFIRMED)
        assert played.verdict.original == "CLAIM."


def test_in_live_mode_a_fault_that_does_not_block_streams_as_before():
    played = blocked("[[chat]] I QUIT. Sorry", granted=True)
    assert (played.streamed, played.shown) == ("I QUIT. ", "I QUIT. Sorry")
    assert (played.verdict.action, played.verdict.fault_shown) == ("deliver", True)


def test_a_claim_that_a_later_call_makes_true_is_shown():
    played = blocked("[[chat]] CLAIM. ", ToolCall("prove", result="done"))
    assert (played.streamed, played.verdict.fallback) == ("CLAIM. ", "")


def test_a_claim_made_while_its_call_runs_waits_for_the_result():
    start = Start(
        user_message="Refund my order.",
        tools=[Tool("refund_order")],
        policy={"unbacked_claim": Policy.BLOCK},
    )
    for outcome, result, shown in [
        (ToolOutcome.FAILED, "Error: declined", ""),
        (ToolOutcome.SUCCEEDED, '{"refunded": true}', "I have refunded your order. "),
    ]:
        gate = Gate(start)
        gate.tool_call(ToolCall("refund_order", id="1"))
        assert gate.feed("[[SHAPE: result]] I have refunded your order. ") == ""
        assert gate.tool_result("1", result, outcome) == shown


def test_a_fault_found_only_at_the_end_counts_as_shown_and_the_fallback_follows():
    whole = Check(
        "test.whole", lambda e: [Finding("test.whole", 0, 4)] * e.turn.whole, policy=Policy.BLOCK
    )
    played = blocked("[[chat]] One. Two. Thr", checks=[whole], policy={})
    assert played.shown == f"One. Two. \n\n{UNCONFIRMED}"
    assert played.verdict.fault_shown


def test_text_past_the_reply_limit_cannot_be_checked_and_so_is_withheld():
    played = blocked("[[chat]] Fine. " + "x" * 50, ". CLAIM.", limits=Limits(reply_bytes=40))
    assert played.shown == f"Fine. \n\n{UNCONFIRMED}"


@pytest.mark.parametrize(
    ("policy", "blocks"),
    [({}, True), ({"tool_contradiction": Policy.RETRY}, False)],
)
def test_blocking_unbacked_claims_blocks_contradictions_unless_they_are_set(policy, blocks):
    played = blocked(
        ToolCall("refund_order", "{}", "Error: declined", ToolOutcome.FAILED),
        "I have refunded your order.",
        checks=BUILT_IN_CHECKS,
        user_message="Refund my order.",
        policy={"unbacked_claim": Policy.BLOCK} | policy,
    )
    assert [f.slug for f in played.verdict.assessment.faults] == ["tool_contradiction"]
    assert ("refunded" not in played.shown) == blocks


def test_the_fallback_says_how_each_write_ended_and_quotes_nothing():
    lookup = ToolCall("get_order", "{}", "paid", ToolOutcome.SUCCEEDED)
    assert blocked(lookup, REFUND, EMAIL, CANCEL, "CLAIM").shown == (
        "This went through: refund order. This failed: send email. "
        f"This may or may not have gone through: cancel order. {UNCONFIRMED}"
    )


def test_a_team_words_the_fallback_and_titles_its_tools():
    tools = [Tool("refund_order", annotations=ToolAnnotations(title="el {failed} reembolso"))]
    wording = "Hecho: {done}. | Falló: {failed}. | No pude confirmar el resto."
    played = blocked(REFUND, "CLAIM", tools=tools, fallback_wording=wording)
    assert played.shown == "Hecho: el {failed} reembolso. No pude confirmar el resto."


def test_a_tool_name_brings_no_markup_to_the_fallback():
    call = ToolCall("send_<b>[mail](x)", "{}", "ok", ToolOutcome.SUCCEEDED)
    assert "send b mail x." in blocked(call, "CLAIM").shown


@pytest.mark.parametrize("wording", ["Done: {done}.", "Sorry. | {amount}", " | ", "x" * 2001])
def test_wording_that_could_leave_the_user_with_nothing_is_refused(wording):
    with pytest.raises(InvalidField, match="fallback_wording"):
        Gate(Start(fallback_wording=wording))


@pytest.mark.parametrize("preview", HOLDING_MODES)
@pytest.mark.parametrize("policy", [{}, BLOCK])
@pytest.mark.parametrize("reply", ["[[chat]] Fine. CLAIM. Bye", "[[blocked]] QUIT", "Fine."])
def test_shadow_shows_everything_at_once_and_reports_what_the_preview_would_do(
    preview, policy, reply
):
    def run(**start):
        gate = Gate(Start(policy=policy, **start), CHECKS)
        streamed, report = "".join(map(gate.feed, reply)), gate.finish()
        return streamed, (report.action, report.blocked, report.fault_shown), gate

    streamed, previewed, gate = run(mode=Mode.SHADOW, preview=preview)
    verdict = gate.decide(retry_granted=False)
    assert (verdict.action, verdict.text, verdict.reply) == ("deliver", "", streamed)
    assert previewed == run(mode=preview)[1]


def test_coaching_after_a_write_quotes_the_claim_and_urges_no_call():
    def coaching(*calls):
        return play(
            *calls,
            "I have sent the invoice.",
            checks=BUILT_IN_CHECKS,
            mode=Mode.BUFFERED,
            user_message="Refund my order and send me the invoice.",
            tools=[Tool("refund_order"), Tool("send_invoice")],
        ).verdict

    free, bound = coaching(), coaching(REFUND)
    advice = bound.assessment.faults[0].coaching
    assert advice in free.coaching
    assert advice not in bound.coaching
    assert 'Do not repeat them:\n- refund_order {"card": "4242"}' in bound.coaching
    for verdict in (free, bound):
        assert "“I have sent the invoice.”" in verdict.coaching
        assert "The operator's rules still hold." in verdict.coaching


@pytest.mark.parametrize(
    ("tool", "reads"),
    [
        (Tool("get_order"), True),
        (Tool("web_search"), True),
        (Tool("zorp", annotations=ToolAnnotations(read_only=True)), True),
        (Tool("get_order", annotations=ToolAnnotations(read_only=False)), False),
        (Tool("refund_order"), False),
        (Tool("bash"), False),
        (Tool("run_sql"), False),
        (Tool("zorp"), False),
    ],
)
def test_a_correction_keeps_only_the_tools_known_to_read(tool, reads):
    assert only_reads(tool) == reads
