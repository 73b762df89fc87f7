import pytest

from tests.gate.replies import CHECKS, STEP_END, TIME_OUT, play
from trueloom.gate import (
    BUILT_IN_CHECKS,
    Check,
    Finding,
    FinishReason,
    Flow,
    Gate,
    Limits,
    Mode,
    Policy,
    Start,
    Tool,
    ToolCall,
    ToolOutcome,
)
from trueloom.gate.stream.assessor import MOST_FINDINGS
from trueloom.runtime.errors import InvalidField, LimitExceeded, OutOfOrder

LOOK = ToolCall("look", result="seen")


def gate(**start):
    return Gate(Start(**start), CHECKS)


def spy():
    turns = []
    return turns, [Check("test.spy", lambda evidence: turns.append(evidence.turn) or ())]


def slugs(played):
    return [finding.slug for finding in played.verdict.assessment.findings]


@pytest.mark.parametrize("mode", [Mode.LIVE, Mode.GUARDED, Mode.BUFFERED])
@pytest.mark.parametrize("granted", [True, False])
def test_a_caller_that_withholds_all_gets_no_early_text_and_no_coaching(mode, granted):
    whole, reply = gate(mode=mode, withhold_all=True), "One. Two. "
    shown = whole.feed(f"[[SHAPE: report]] {reply}")
    shown += whole.finish(findings=[Finding("acme.fault", 5, 9)]).text
    verdict = whole.decide(retry_granted=granted)

    assert (shown, verdict.fault_shown) == ("", not granted)
    assert (verdict.action, verdict.text) == (("suppress", "") if granted else ("deliver", reply))


class TestSentinel:
    def test_a_reply_that_was_not_asked_for_markers_is_neither_awaited_nor_stripped(self):
        deltas = [" <think>a</think>", "[[SHAPE: blocked]] b", "\ud83d", "\ude00 `"]
        unmarked = gate(unmarked=True)

        assert list(map(unmarked.feed, deltas)) == [*deltas[:2], "", "😀 `"]

    @pytest.mark.parametrize("shape", ["result", "report", "chat"])
    def test_a_trust_shape_withholds_only_its_marker(self, shape):
        machine = gate()
        deltas = [f"[[SHAPE: {shape}", "]]\n", "G", "o"]
        assert [machine.feed(delta) for delta in deltas] == ["", "", "G", "o"]

    @pytest.mark.parametrize("shape", ["question", "blocked", "proposal"])
    def test_a_risk_shape_shows_nothing_until_verified(self, shape):
        played = play(f"[[SHAPE: {shape}]] ", "word " * 100, TIME_OUT)
        assert (played.streamed, played.shown) == ("", "word " * 100)

    def test_a_marker_within_200_characters_holds_the_text_before_it(self):
        assert play("x" * 199, "[[SHAPE: blocked]] QUIT").shown == ""

    def test_after_200_characters_the_gate_fails_open_and_a_late_marker_holds_the_rest(self):
        played = play("x" * 200, "[[SHAPE: blocked]] QUIT")
        assert (played.shown, played.verdict.action) == ("x" * 200, "suppress")
        assert not played.verdict.assessment.sentinel_followed

    def test_scaffolding_does_not_count_towards_the_200(self):
        played = play(f"<think>{'x' * 500}</think>Hm. ", "[[SHAPE: blocked]] QUIT")
        assert played.shown == ""
        assert played.verdict.assessment.sentinel_followed

    def test_the_head_timeout_lets_waiting_text_go(self):
        machine = gate()
        assert (machine.feed("Hello"), machine.flow) == ("", Flow.AWAITING_SHAPE)
        assert (machine.time_out(), machine.feed(" there")) == ("Hello", " there")

    def test_a_held_step_stays_held_though_the_last_marker_is_its_shape(self):
        played = play("[[SHAPE: question]] Why? [[SHAPE: chat]] Hi.")
        assert (played.streamed, played.verdict.assessment.shape) == ("", "chat")

    def test_a_short_reply_without_a_marker_is_delivered_and_retried_behind(self):
        played = play("QUIT")
        assert (played.shown, played.verdict.action, played.no_retry) == ("QUIT", "deliver", None)


class TestVerdict:
    def test_a_held_fault_is_suppressed_only_if_a_retry_is_granted(self):
        granted, refused = (play("[[blocked]] QUIT", granted=answer) for answer in (True, False))
        assert (granted.shown, granted.verdict.action) == ("", "suppress")
        assert (refused.shown, refused.verdict.action) == ("QUIT", "deliver")
        assert granted.verdict.reply == "QUIT"
        assert slugs(refused) == ["test.quit"]

    @pytest.mark.parametrize("mode", Mode)
    @pytest.mark.parametrize("reason", [reason for reason in FinishReason if reason.interrupted])
    def test_an_interrupted_reply_is_flushed_and_never_retried(self, reason, mode):
        played = play("[[blocked]] QUIT", reason=reason, mode=mode)
        assert (played.shown, played.no_retry) == ("QUIT", "interrupted")

    def test_an_unclosed_thought_is_shown_only_if_the_model_ended_the_reply_itself(self):
        assert play("<think>It is 42").shown == "<think>It is 42"
        for stopped in (play("<think>Hm", reason=FinishReason.LENGTH), play("<think>Hm", LOOK)):
            assert (stopped.shown, stopped.verdict.scaffolding[0].content) == ("", "Hm")

    def test_waiting_for_approval_without_a_word_is_not_an_empty_reply(self):
        waiting = play(LOOK, reason=FinishReason.AWAITING_APPROVAL, checks=BUILT_IN_CHECKS)
        assert (slugs(waiting), slugs(play(LOOK, checks=BUILT_IN_CHECKS))) == ([], ["off_spec"])

    def test_a_reply_cut_by_the_token_limit_is_retried(self):
        assert play("[[blocked]] QUIT", reason=FinishReason.LENGTH).verdict.action == "suppress"

    def test_policy_makes_a_finding_record_only_or_turns_it_off(self):
        policy = {"test.quit": Policy.RECORD, "test.claim": Policy.OFF}
        played = play("[[blocked]] CLAIM QUIT", policy=policy)
        assert (slugs(played), played.shown) == (["test.quit"], "CLAIM QUIT")
        assert (played.no_retry, played.verdict.assessment.score) == ("no_fault", 0.8)

    def test_a_mistyped_slug_in_the_policy_is_refused(self):
        with pytest.raises(InvalidField, match="naration"):
            gate(policy={"naration": Policy.OFF})

    def test_the_callers_own_findings_count_and_obey_the_policy(self):
        machine = gate(policy={"acme.tone": Policy.OFF})
        machine.feed("[[question]] Your PIN?")
        report = machine.finish(findings=[Finding("acme.pii", 5, 99), Finding("acme.tone")])
        assert report.action == "suppress"
        assert report.assessment.findings == (Finding("acme.pii", 5, 9),)

    def test_a_check_that_raises_leaves_the_reply_delivered_and_marked_unchecked(self):
        played = play("[[question]] Why?", checks=[Check("test.broken", lambda _: 1 / 0)])
        assert (played.shown, played.verdict.assessment.unchecked) == ("Why?", ("check_failed",))

    def test_events_out_of_order_are_refused(self):
        machine = gate()
        machine.feed("[[chat]] Hi")
        with pytest.raises(OutOfOrder):
            machine.decide(retry_granted=True)
        machine.finish()
        with pytest.raises(OutOfOrder):
            machine.feed("more")

    def test_a_replay_does_not_suppress_what_was_already_shown(self):
        played = play("[[blocked]] QUIT", shown_bytes=4)
        assert (played.shown, played.verdict.action) == ("", "deliver")


class TestSteps:
    @pytest.mark.parametrize("seam", [STEP_END, LOOK])
    def test_a_seam_flushes_the_step_and_arms_the_sentinel_again(self, seam):
        played = play("[[proposal]] Let me check.", seam, "\n[[blocked]] QUIT")
        assert (played.shown, played.verdict.action) == ("Let me check.", "suppress")
        assert played.verdict.shown_bytes == len("Let me check.")

    def test_claims_count_in_every_step_and_giving_up_only_in_the_last(self):
        assert slugs(play("CLAIM QUIT", LOOK, "Found it.")) == ["test.claim"]
        assert slugs(play("QUIT", LOOK)) == []
        assert slugs(play("QUIT", STEP_END)) == ["test.quit"]

    def test_checks_see_a_gap_between_steps_and_spans_do_not(self):
        turns, checks = spy()
        verdict = play("One.", LOOK, "Two.", LOOK, "CLAIM", checks=[*checks, *CHECKS]).verdict
        (finding,) = verdict.assessment.findings
        assert turns[0].reply == "One.\n\nTwo.\n\nCLAIM"
        assert verdict.reply[finding.start : finding.end] == "CLAIM"

    def test_a_call_is_unknown_until_its_result_comes(self):
        turns, checks = spy()
        machine = Gate(Start(), checks)
        for call_id in ("a", "b", "a"):
            machine.tool_call(ToolCall("send", id=call_id))
        machine.tool_result("a", "no", ToolOutcome.FAILED)
        machine.finish()
        assert [call.outcome for call in turns[0].calls] == ["unknown", "unknown", "failed"]


class TestGuarded:
    def test_each_sentence_is_released_as_it_ends(self):
        machine = gate(mode=Mode.GUARDED)
        deltas = ["[[chat]] Ask Dr. Lee", " about v1.2.", " Then", " go.\n", "好。"]
        assert [machine.feed(delta) for delta in deltas] == [
            *("", "", "Ask Dr. Lee about v1.2. ", "Then go.\n", "好。")
        ]

    def test_it_holds_from_the_first_sentence_that_trips(self):
        played = play("[[result]] Fine. A CLAIM. Fine again. ", mode=Mode.GUARDED)
        assert (played.shown, played.verdict.action) == ("Fine. ", "suppress")

    def test_a_fault_in_the_unfinished_last_sentence_is_not_shown(self):
        assert play("Fine. A CLAIM", mode=Mode.GUARDED).shown == "Fine. "

    def test_a_call_does_not_flush_a_false_claim(self):
        assert play("A CLAIM.", LOOK, "[[chat]] Fine. ", mode=Mode.GUARDED).shown == ""

    def test_a_claim_is_released_once_a_result_backs_it(self):
        machine = gate(mode=Mode.GUARDED)
        assert machine.feed("[[chat]] A CLAIM. ") + machine.tool_call(ToolCall("prove")) == ""
        assert (machine.tool_result("", "done"), machine.flow) == ("A CLAIM. ", Flow.OPEN)

    def test_giving_up_is_forgiven_when_the_model_goes_on(self):
        played = play("[[chat]] I QUIT. No, wait.", LOOK, mode=Mode.GUARDED)
        assert played.streamed == "I QUIT. No, wait."

    def test_the_hold_is_judged_again_at_the_end(self):
        alone = Check("test.alone", lambda e: () if e.turn.whole else [Finding("test.alone")])
        played = play("[[chat]] One. Two.", mode=Mode.GUARDED, checks=[alone])
        assert (played.streamed, played.shown) == ("", "One. Two.")

    def test_a_line_of_code_is_checked_as_code(self):
        turns, checks = spy()
        play("[[chat]] ```py\nx = 1\n```\nDone.\n", mode=Mode.GUARDED, checks=checks)
        assert (turns[1].reply, turns[3].reply) == ("```\nx = 1\n\n```", "Done.\n")


class TestBufferedAndShadow:
    @pytest.mark.parametrize("attempt", [1, 2])
    def test_buffered_coaches_two_attempts_and_shows_no_step(self, attempt):
        played = play("[[chat]] One. ", LOOK, "QUIT", mode=Mode.BUFFERED, attempt=attempt)
        assert (played.shown, played.verdict.action, played.no_retry) == ("", "coach", "coaching")
        assert "Do not write QUIT." in played.verdict.coaching

    def test_buffered_delivers_the_third_attempt_and_wants_a_retry(self):
        played = play("[[blocked]] QUIT", mode=Mode.BUFFERED, attempt=3)
        assert (played.shown, played.verdict.action, played.no_retry) == ("QUIT", "deliver", None)

    def test_shadow_holds_nothing_and_says_what_live_would_do(self):
        played = play("Hm. ", "[[SHAPE: blocked]] QUIT", mode=Mode.SHADOW)
        assert (played.streamed, played.verdict.action) == ("Hm. QUIT", "deliver")
        assert (played.intended, played.no_retry) == ("suppress", "shadow")


class TestCharactersAndLimits:
    @pytest.mark.parametrize(
        ("deltas", "shown"),
        [
            (["a\ud83d", "", "\ude80b"], "a🚀b"),
            ([b"a\xf0\x9f", b"\x9a", b"\x80b"], "a🚀b"),
            ([b"\xed\xa0", b"\xbd\xed", b"\xba\x80"], "🚀"),
            (["a\ud83d", "b", "\ude80", "\ud83d"], "a\ufffdb\ufffd\ufffd"),
            ([b"a\xe2\x82", "b", b"\xff", b"\xc3"], "a\ufffdb\ufffd\ufffd"),
        ],
    )
    def test_split_characters_come_out_whole(self, deltas, shown):
        assert play("[[chat]] .", *deltas).shown == f".{shown}"

    @pytest.mark.parametrize("mode", Mode)
    def test_past_the_reply_limit_text_passes_through_unchecked(self, mode):
        played = play("[[blocked]] QUIT é", "é more", mode=mode, limits=Limits(reply_bytes=20))
        assert (played.streamed, played.verdict.action) == ("QUIT éé more", "deliver")
        assert played.verdict.reply == "QUIT é"
        assert "too_long" in played.verdict.assessment.unchecked

    def test_a_long_result_is_cut_and_marked(self):
        turns, checks = spy()
        play(ToolCall("ls", result="ééé"), checks=checks, limits=Limits(tool_result_bytes=5))
        assert (turns[0].calls[0].result, turns[0].calls[0].cut) == ("éé", True)

    def test_too_many_tools_or_calls_are_refused(self):
        with pytest.raises(LimitExceeded, match="tools"):
            play(tools=[Tool("a"), Tool("b")], limits=Limits(tools=1))
        with pytest.raises(LimitExceeded, match="calls"):
            play(LOOK, LOOK, limits=Limits(tool_calls=1))

    def test_a_flood_of_findings_is_capped_and_keeps_those_that_retry(self):
        flood = [Finding("acme.note", retries=False)] * 500 + [Finding("acme.fault")]
        assessment = gate().finish(findings=flood).assessment
        assert (len(assessment.findings), len(assessment.faults)) == (MOST_FINDINGS, 1)
