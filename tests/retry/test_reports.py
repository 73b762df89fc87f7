from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.retry.backend import DEFLECTION, REFUND, Backend, reason, state
from tests.support.calls import refused
from tests.support.processes import Server
from trueloom.runtime.channels import open_blocking_channel
from trueloom.type.v1.assessment_pb2 import ACTION_DELIVER, ACTION_SUPPRESS


def test_a_clean_reply_is_recorded_and_earns_no_ticket(backend):
    decision = backend.report("t1", context={"actor_id": "ana"})

    assert (reason(decision), decision.HasField("ticket")) == ("no_fault", False)
    turn = backend.turn("t1")
    assert (turn.actor_id, turn.task, turn.reply) == ("ana", "lookup", "8080.")


def test_a_fault_earns_a_leased_ticket_with_its_nudge(backend):
    ticket = backend.grant(metadata={"socket": "7"})

    assert (state(ticket), ticket.model, ticket.flagged) == ("leased", "", False)
    assert ticket.lease_token
    assert dict(ticket.metadata) == {"socket": "7"}
    assert "The user did not flag it" in ticket.nudge
    assert DEFLECTION["coaching"] in ticket.nudge
    assert backend.turn("t1").action == ACTION_SUPPRESS


def test_a_retry_is_paired_in_the_ledger_the_view_the_log_and_a_metric(
    backend, query, retry_server
):
    rescues = retry_server.metric("trueloom_retry_outcomes_total", outcome="clean")
    ticket = backend.begin(backend.grant())
    backend.answer(ticket)
    backend.answer(ticket)

    assert backend.state_of(ticket) == "completed"
    assert backend.turn("t1").auto_retry
    assert backend.turn("r1").auto_retry_of == "t1"
    pair = "SELECT first_turn_id, first_model, retry_turn_id, retry_model, rescued FROM retry.pairs"
    assert query(pair + " WHERE {ours}") == "t1|small|r1|large|t"
    [line] = [x for x in retry_server.logs("retry answered") if x["ticket_id"] == ticket.id]
    assert (line["auto_retry_of"], line["clean"]) == ("t1", True)
    assert retry_server.metric("trueloom_retry_outcomes_total", outcome="clean") == rescues + 1


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"assessment": {"findings": [DEFLECTION | {"retries": False}]}}, "no_fault"),
        ({"assessment": {"finish_reason": "FINISH_REASON_REFUSAL"}}, "interrupted"),
        ({"assessment": {"finish_reason": "FINISH_REASON_AWAITING_APPROVAL"}}, "interrupted"),
        ({"assessment": {"finish_reason": "FINISH_REASON_LENGTH"}}, "scheduled"),
        ({"assessment": {"writes": [REFUND]}}, "side_effects"),
        ({"mode": "MODE_SHADOW"}, "shadow"),
        ({"mode": "MODE_BUFFERED", "action": "ACTION_COACH"}, "coaching"),
        ({"context": {"origin": "ORIGIN_RETRY"}}, "not_human"),
        ({"context": {"origin": "ORIGIN_CONTINUATION"}}, "not_human"),
        ({"context": {"origin": "ORIGIN_NUDGE"}}, "not_human"),
    ],
)
def test_each_guard_gives_its_reason_and_the_verdict_is_still_recorded(backend, fields, expected):
    decision = backend.report_fault("t1", **fields)

    assert reason(decision) == expected
    assert backend.turn("t1").retry_reason == decision.reason
    assert len(backend.ListTickets().tickets) == (expected == "scheduled")


def test_a_faulty_retry_cannot_chain_though_it_calls_itself_human(backend):
    ticket = backend.begin(backend.grant())
    context = {"ticket": {"id": ticket.id}, "origin": "ORIGIN_HUMAN"}

    assert reason(backend.report_fault("r1", context=context)) == "not_human"


def test_the_third_fault_in_an_hour_is_capped_and_delivered(backend, let_pass):
    assert [reason(backend.report_fault(f"t{n}")) for n in range(3)][1:] == ["scheduled", "capped"]
    assert backend.turn("t2").action == ACTION_DELIVER
    assert reason(backend.report_fault("t0", conversation="another")) == "scheduled"

    let_pass("59 minutes")
    assert reason(backend.report_fault("t3")) == "capped"
    let_pass("1 minute")
    assert reason(backend.report_fault("t4")) == "scheduled"


def test_the_cap_is_exact_when_faults_arrive_together(backend):
    with ThreadPoolExecutor(8) as pool:
        for conversation in map(str, range(5)):
            report = partial(backend.report_fault, conversation=conversation)
            assert Counter(map(reason, pool.map(report, "abcdefgh"))) == {
                "scheduled": 2,
                "capped": 6,
            }


def test_where_policy_allows_a_retry_after_a_write_the_ticket_forbids_repeating_it(backend):
    backend.set_policy(retry_after_writes=True)
    ticket = backend.grant(assessment={"writes": [REFUND]})

    assert [write.arguments for write in ticket.writes] == [REFUND["arguments"]]
    assert 'Do not repeat them:\n- refund {"order": "A-7"}' in ticket.nudge


def test_a_write_by_an_earlier_attempt_is_still_the_turns_write(backend):
    backend.report_fault("t1", action="ACTION_COACH", assessment={"writes": [REFUND]})
    backend.report_fault("t1", action="ACTION_COACH", attempt=2, assessment={"writes": [REFUND]})

    assert reason(backend.report_fault("t1", attempt=3)) == "side_effects"
    assert [write.name for write in backend.flag("t1").decision.ticket.writes] == ["refund"]


def test_a_tenants_kill_switch_acts_at_once_and_on_it_alone(backend, stranger):
    backend.set_policy(auto_retry=False)
    assert reason(backend.report_fault("t1")) == "disabled"
    assert reason(stranger.report_fault("t1")) == "scheduled"

    backend.set_policy(auto_retry=True)
    assert reason(backend.report_fault("t2")) == "scheduled"


def test_the_operators_kill_switch_outranks_the_tenants(retry_server, tenant):
    with (
        Server("serve", "retry", **retry_server.settings, auto_retry="off") as server,
        open_blocking_channel(server.address) as channel,
    ):
        backend = Backend(channel, tenant)
        assert not backend.set_policy(auto_retry=True).auto_retry
        assert reason(backend.report_fault("t1")) == "disabled"
        assert reason(backend.flag("t1").decision) == "scheduled"


def test_the_last_buffered_attempt_is_retried_unless_the_user_has_moved_on(backend):
    for conversation in ("waiting", "moved on"):
        backend.report_fault("t1", conversation=conversation, action="ACTION_COACH")
    backend.report("t2", conversation="moved on")

    assert reason(backend.report_fault("t1", conversation="waiting", attempt=2)) == "scheduled"
    assert (
        reason(backend.report_fault("t1", conversation="waiting", attempt=3)) == "already_retried"
    )
    assert reason(backend.report_fault("t1", conversation="moved on", attempt=2)) == "superseded"


def test_nul_in_a_turns_text_is_cleaned_and_recorded(backend):
    finding = DEFLECTION | {"evidence": "a\0", "coaching": "b\0"}
    assessment = {"findings": [finding], "writes": [REFUND | {"arguments": "\0"}]}
    backend.set_policy(retry_after_writes=True)
    backend.grant(user_message="x\0y", reply="p\0q", assessment=assessment)

    assert backend.turn("t1").reply == "p\x1aq"


@pytest.mark.parametrize(
    ("fields", "why", "field"),
    [
        ({"conversation": ""}, "INVALID_FIELD", "context.conversation_id"),
        ({"attempt": -1}, "INVALID_FIELD", "attempt"),
        ({"mode": 99}, "INVALID_FIELD", "mode"),
        ({"assessment": {"score": float("nan")}}, "INVALID_FIELD", "assessment.score"),
        ({"model": "m" * 257}, "LIMIT_EXCEEDED", "model"),
        ({"metadata": {"k": "v" * 9000}}, "LIMIT_EXCEEDED", "metadata"),
    ],
)
def test_a_malformed_report_is_refused_by_field(backend, fields, why, field):
    with refused(why, field):
        backend.report("t1", **fields)
    assert not backend.ListTurns().turns
