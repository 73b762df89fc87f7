"""Erasing a person. tests/system/test_erasure.py does it across the services."""

import itertools
from concurrent.futures import ThreadPoolExecutor

from tests.retry.backend import reason, state
from tests.support.calls import refused
from tests.support.processes import wait_until

ANA, BEN = {"actor_id": "ana"}, {"actor_id": "ben"}


def kept(backend):
    return sorted(turn.turn_id for turn in backend.ListTurns().turns)


def test_their_turns_go_with_their_retries_and_other_peoples_stay(backend, stranger):
    backend.answer(backend.begin(backend.grant("ana-1", context=ANA)), "retry-without-actor")
    backend.report("ben-1", context=BEN)
    backend.report("nobody-in-company")
    backend.report("ana-2", conversation="alone", context=ANA)
    backend.report("nobody-with-ana", conversation="alone")
    backend.report("nobody-elsewhere", conversation="other")
    stranger.report("namesake", context=ANA)

    assert backend.EraseActor(actor_id="ana").erased_turns == 4

    assert kept(backend) == ["ben-1", "nobody-elsewhere", "nobody-in-company"]
    assert not backend.ListTickets().tickets
    assert reason(backend.report_fault("ben-2", context=BEN)) == "scheduled"
    assert reason(stranger.report_fault("again", context=ANA)) == "scheduled"
    assert backend.EraseActor(actor_id="ana").erased_turns == 0


def test_a_worker_is_stopped_and_no_late_write_is_kept(backend):
    backend.report("ben-1", context=BEN)
    working = backend.begin(backend.grant("ana-1", context=ANA))

    assert backend.EraseActor(actor_id="ana").cancelled_tickets == 1

    assert state(backend.extend(working)) == "superseded"
    flag = {"conversation_id": "c", "turn_id": "ben-1"} | ANA
    late = [
        backend.answer(working),
        backend.report("clean", conversation="new", context=ANA),
        backend.report_fault("faulty", context=ANA),
        backend.FlagTurn(context=flag, complaint="I am Ana").decision,
    ]
    assert {reason(decision) for decision in late} == {"erased"}
    assert kept(backend) == ["ben-1"]


def test_no_report_that_races_the_erasure_survives(backend):
    numbers = itertools.count()

    def report_until_refused(report):
        while reason(report("t", conversation=f"c{next(numbers)}", context=ANA)) != "erased":
            assert next(numbers) < 20_000

    with ThreadPoolExecutor(6) as pool:
        racing = [backend.report, backend.report_fault] * 3
        reporters = [pool.submit(report_until_refused, report) for report in racing]
        wait_until(lambda: len(kept(backend)) > 10, "some reports")
        backend.EraseActor(actor_id="ana")
        for reporter in reporters:
            reporter.result()
    assert kept(backend) == []


def test_an_empty_id_erases_nothing(backend):
    backend.report("t1")
    with refused("INVALID_FIELD", field="actor_id"):
        backend.EraseActor(actor_id="")
    assert kept(backend) == ["t1"]
