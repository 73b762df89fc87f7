from concurrent.futures import ThreadPoolExecutor

from tests.retry.backend import REFUND, reason
from tests.support.calls import refused


def test_a_flag_is_granted_past_the_cap_the_kill_switch_and_a_write(backend):
    backend.set_policy(cap=0, auto_retry=False)
    backend.report("t1", assessment={"writes": [REFUND]}, metadata={"socket": "7"})

    ticket = backend.flag("t1", complaint="Wrong order.").decision.ticket

    assert ticket.flagged
    assert dict(ticket.metadata) == {"socket": "7"}
    assert "<complaint>Wrong order.</complaint>" in ticket.nudge
    assert "Do not repeat them:\n- refund" in ticket.nudge
    assert (backend.turn("t1").flagged, backend.turn("t1").auto_retry) == (True, False)


def test_flags_do_not_use_up_the_cap(backend):
    for turn in ("t1", "t2"):
        backend.report(turn)
        backend.flag(turn)
    assert [reason(backend.report_fault(turn)) for turn in ("t3", "t4")] == ["scheduled"] * 2


def test_a_flag_takes_over_an_unbegun_ticket(backend):
    automatic = backend.grant()
    flagged = backend.flag("t1").decision.ticket

    assert flagged.id == automatic.id
    assert "The user flagged" in flagged.nudge
    with refused("STALE_LEASE"):
        backend.begin(automatic)
    backend.report_fault("t1", delivered=True)
    assert backend.begin(flagged).flagged


def test_a_flag_joins_a_begun_ticket(backend):
    ticket = backend.begin(backend.grant())
    answers = [backend.flag("t1"), backend.flag("t1")]

    assert {(reason(a.decision), a.ticket_id) for a in answers} == {("already_retried", ticket.id)}
    assert backend.extend(ticket).flagged


def test_a_flag_revives_a_ticket_that_expired_unanswered(backend, let_pass):
    expired = backend.grant()
    let_pass("10 minutes")

    assert backend.begin(backend.flag("t1").decision.ticket).id == expired.id


def test_a_flag_racing_an_automatic_retry_gives_one_answer(backend):
    def flag_and_begin(conversation):
        decision = backend.flag("t1", conversation=conversation).decision
        return reason(decision) == "scheduled" and backend.begin(decision.ticket)

    with ThreadPoolExecutor(2) as pool:
        for conversation in map(str, range(20)):
            ticket = backend.grant(conversation=conversation)
            rivals = [pool.submit(flag_and_begin, conversation), pool.submit(backend.begin, ticket)]
            assert sum(not r.exception() and bool(r.result()) for r in rivals) == 1


def test_a_repeated_flag_gets_the_same_lease_and_counts_against_the_model_once(backend):
    backend.report("t1")

    assert backend.flag("t1") == backend.flag("t1")
    [estimate] = backend.route("t1", task="lookup", candidates=["small"]).estimates
    assert round(estimate.verdicts) == 2


def test_a_flag_on_a_retry_or_a_shadow_turn_is_recorded_and_starts_nothing(backend):
    backend.answer(backend.begin(backend.grant()))
    backend.report("t2", mode="MODE_SHADOW")

    assert [reason(backend.flag(turn).decision) for turn in ("r1", "t2")] == ["not_human", "shadow"]
    assert backend.turn("r1").flagged


def test_a_flag_needs_a_turn_that_this_tenant_reported(backend, stranger):
    backend.report("t1")
    with refused("NOT_FOUND", "context.turn_id"):
        stranger.flag("t1")


def test_a_person_may_flag_again_when_nobody_began_to_answer_the_first_flag(backend, let_pass):
    backend.report("t1")
    unanswered = backend.flag("t1").decision.ticket
    let_pass("10 minutes")

    again = backend.flag("t1").decision
    assert reason(again) == "scheduled"
    assert backend.begin(again.ticket).id == unanswered.id
