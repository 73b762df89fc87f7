"""Replies end in any order. What counts is the order in which their messages arrived."""

import pytest

from tests.retry.backend import reason


@pytest.fixture
def arrive(backend):
    def route(*turns):
        for turn in turns:
            backend.route(turn, candidates=["small"])

    return route


def test_a_fault_is_not_retried_if_the_user_wrote_again_during_the_reply(backend, arrive):
    arrive("t1", "t2")
    assert reason(backend.report_fault("t1")) == "superseded"
    assert reason(backend.report_fault("t2")) == "scheduled"


def test_a_slow_reply_to_an_older_message_leaves_the_newer_ones_ticket_alone(backend, arrive):
    arrive("t1", "t2")
    ticket = backend.grant("t2")
    arrive("t1")
    backend.report("t1")

    assert backend.state_of(ticket) == "leased"


def test_an_older_reply_that_ends_between_a_turns_attempts_does_not_overtake_it(backend, arrive):
    arrive("t1", "t2")
    backend.report_fault("t2", action="ACTION_COACH")
    backend.report("t1")

    assert reason(backend.report_fault("t2", attempt=2)) == "scheduled"


def test_a_flag_outlasts_the_reply_to_a_message_that_came_before_it(backend, arrive):
    backend.report("t1")
    arrive("t2")
    ticket = backend.flag("t1").decision.ticket
    backend.report("t2")

    assert backend.state_of(ticket) == "leased"


def test_a_report_sent_again_after_an_outage_leaves_a_newer_ticket_alone(backend):
    ticket = backend.grant("t2")
    backend.report_fault("t1", delivered=True)

    assert backend.state_of(ticket) == "leased"


def test_the_turns_of_a_shared_conversation_leave_each_others_retries_alone(backend, arrive):
    shared = {"shared": True}
    arrive("t1", "t2")
    ticket = backend.grant("t1", context=shared)
    backend.route("t3", context=shared, candidates=["small"])
    backend.report("t4", context=shared)

    assert backend.state_of(ticket) == "leased"
