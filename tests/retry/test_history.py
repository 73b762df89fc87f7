"""Two replicas and a crowd of callers, through a killed replica and a crashed PostgreSQL."""

import signal
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from tests.retry.backend import Backend
from tests.retry.crowd import Caller, History
from tests.support.databases import new_database, psql
from tests.support.processes import Server, free_port, wait_until
from tests.support.tenants import new_tenant
from trueloom.runtime.channels import open_blocking_channel

CALLERS = 12
STEPS_A_PHASE = 500


def play(cluster, url):
    history, stop, tenant = History(), threading.Event(), new_tenant()
    settings = {"database_url": url, "lease_seconds": 0.5, "database_timeout_seconds": 30}
    with ExitStack() as stack:

        def start(port):
            return stack.enter_context(Server("serve", "retry", port=port, **settings))

        def let_them_work():
            goal = history.steps + STEPS_A_PHASE
            wait_until(lambda: history.steps >= goal or any(c.done() for c in callers), "steps")

        servers = [start(free_port()), start(free_port())]
        channels = [stack.enter_context(open_blocking_channel(s.address)) for s in servers]
        replicas = [Backend(channel, tenant) for channel in channels]
        pool = stack.enter_context(ThreadPoolExecutor(CALLERS))
        callers = [pool.submit(Caller(n, replicas, history).run, stop) for n in range(CALLERS)]
        try:
            let_them_work()
            servers[0].kill()
            start(servers[0].port)
            let_them_work()
            # An immediate shutdown: no checkpoint, so the next start has to replay the log.
            cluster.server.send_signal(signal.SIGQUIT)
            cluster.server.wait()
            cluster.stop()
            cluster.start()
            let_them_work()
        finally:
            stop.set()
            pool.shutdown()
        for caller in callers:
            caller.result()
    return history


def test_every_promise_holds_over_a_random_history_with_crashes(own_cluster):
    url = new_database(own_cluster, "retry")

    def rows(statement):
        return [tuple(line.split("|")) for line in psql(own_cluster, url, statement).splitlines()]

    history = play(own_cluster, url)

    check_that_the_run_was_eventful(history, rows)
    check_the_cap(history, rows)
    check_one_ticket_a_turn_and_one_answer_a_ticket(history)
    check_that_nothing_chains(history, rows)
    check_that_nothing_acknowledged_is_lost(history, rows)


def check_that_the_run_was_eventful(history, rows):
    assert history.outages
    assert {"scheduled", "capped", "no_fault", "superseded"} <= set(history.reasons)
    assert {"scheduled", "already_retried", "not_human"} <= {told for *_, told in history.flags}
    assert len(history.answers) >= 10
    assert rows("SELECT 1 FROM retry.tickets WHERE automatic AND flagged AND begin_id IS NOT NULL")


def check_the_cap(history, rows):
    told = Counter(c for c, _ in {(t.conversation_id, t.id) for t in history.grants})
    stored = Counter(rows("SELECT conversation_id FROM retry.tickets WHERE automatic"))
    assert max(told.values()) == max(stored.values()) == 2


def check_one_ticket_a_turn_and_one_answer_a_ticket(history):
    tickets, begins = defaultdict(set), Counter()
    for ticket in history.leases:
        tickets[ticket.conversation_id, ticket.turn_id].add(ticket.id)
    for ticket, _ in history.begins:
        begins[ticket.conversation_id, ticket.turn_id] += 1
    assert {len(ids) for ids in tickets.values()} == set(begins.values()) == {1}


def check_that_nothing_chains(history, rows):
    retries = {turn for _, turn in history.answers}
    assert not retries & {turn for (turn,) in rows("SELECT turn_id FROM retry.tickets")}


def check_that_nothing_acknowledged_is_lost(history, rows):
    def stored(columns, source):
        return set(rows(f"SELECT {columns} FROM retry.{source}"))

    reported = {(conversation, turn) for conversation, turn, _ in history.reports}
    flagged = {(conversation, turn) for conversation, turn, _ in history.flags}
    assert reported == stored("conversation_id, turn_id", "turns WHERE origin = 'human'")
    assert flagged == stored("conversation_id, turn_id", "turns WHERE flagged")
    assert {(ticket.id,) for ticket in history.leases} <= stored("id", "tickets")
    assert {(t.id, request) for t, request in history.begins} <= stored("id, begin_id", "tickets")
    answers = {(ticket.id, turn) for ticket, turn in history.answers}
    assert answers == stored("ticket_id, retry_turn_id", "pairs WHERE retry_turn_id IS NOT NULL")
