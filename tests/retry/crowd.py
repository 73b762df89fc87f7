"""Callers that do random things to the same few conversations, and note what they are told."""

import itertools
import random
import threading
from dataclasses import dataclass, field

import grpc

from tests.retry.backend import reason
from trueloom.runtime.statuses import error_info

_REFUSALS = {"STALE_LEASE", "WRONG_STATE", "NOT_FOUND"}


@dataclass
class History:
    """Only what a replica acknowledged. Callers draw on it too, so that they collide."""

    reports: list = field(default_factory=list)  # (conversation, turn, faulty)
    grants: list = field(default_factory=list)  # tickets from ReportTurn
    flags: list = field(default_factory=list)  # (conversation, turn, the reason given)
    leases: list = field(default_factory=list)  # every ticket that came with a token
    begins: list = field(default_factory=list)  # (ticket, request id)
    answers: list = field(default_factory=list)  # (ticket, the retry's turn id)
    reasons: list = field(default_factory=list)
    outages: int = 0
    steps: int = 0


class Caller:
    def __init__(self, seed, replicas, history):
        self._random, self._replicas, self._history = random.Random(seed), replicas, history
        self._ids = (f"{seed}-{number}" for number in itertools.count())

    def run(self, stop: threading.Event):
        weights = {
            self.report_fault: 5,
            self.report_clean: 1,
            self.route_and_report: 2,
            self.repeat_report: 2,
            self.flag: 3,
            self.claim: 1,
            self.begin_and_answer: 8,
            self.release: 1,
        }
        while not stop.is_set():
            [step] = self._random.choices(list(weights), list(weights.values()))
            step()
            self._history.steps += 1

    def report_fault(self):
        self._report(self._conversation(), next(self._ids), True)

    def report_clean(self):
        self._report(self._conversation(), next(self._ids), False)

    def route_and_report(self):
        conversation, turn = self._conversation(), next(self._ids)
        context = {"conversation_id": conversation}
        self._send(lambda b: b.route(turn, context=context, candidates=["small"]))
        self._report(conversation, turn, True)

    def repeat_report(self):
        if report := self._recent(self._history.reports):
            self._report(*report)

    def flag(self):
        retries = [(ticket.conversation_id, turn) for ticket, turn in self._history.answers[-1:]]
        if target := self._recent(self._history.reports[-3:] + retries):
            conversation, turn = target[:2]
            decision = self._send(lambda b: b.flag(turn, conversation=conversation)).decision
            self._history.flags.append((conversation, turn, reason(decision)))
            self._history.leases += [decision.ticket] if decision.ticket.id else []

    def claim(self):
        self._history.leases += self._send(lambda b: b.ClaimTickets(max_tickets=2)).tickets

    def release(self):
        if ticket := self._recent(self._history.leases):
            self._send(lambda b: b.release(ticket))

    def begin_and_answer(self):
        ticket, turn = self._recent(self._history.leases), next(self._ids)
        if not ticket or not self._send(lambda b: b.begin(ticket, request_id=turn)):
            return
        self._history.begins.append((ticket, turn))
        if self._random.random() < 0.8:  # Otherwise the worker dies.
            faulty = self._random.random() < 0.5
            decision = self._send(lambda b: b.answer(ticket, turn, faulty=faulty))
            assert decision, "a begun ticket's answer was refused: did another begin it too?"
            assert reason(decision) == ("not_human" if faulty else "no_fault")
            self._history.answers.append((ticket, turn))

    def _report(self, conversation, turn, faulty):
        decision = self._send(
            lambda b: (b.report_fault if faulty else b.report)(turn, conversation=conversation)
        )
        self._history.reports.append((conversation, turn, faulty))
        self._history.reasons.append(reason(decision))
        if decision.ticket.id:
            self._history.grants.append(decision.ticket)
            self._history.leases.append(decision.ticket)

    def _conversation(self):
        """One of a few, which move on as the run does so that not all of it is past the cap."""
        return f"c{len(self._history.reports) // 4 + self._random.randrange(3)}"

    def _recent(self, items):
        return self._random.choice(items[-4:]) if items else None

    def _send(self, request):
        """Repeats the same request on any replica until it is answered. None if it is refused."""
        for _ in range(100_000):
            try:
                return request(self._random.choice(self._replicas))
            except grpc.RpcError as error:
                if error_info(error).reason in _REFUSALS:
                    return None
                if error.code() is not grpc.StatusCode.UNAVAILABLE:
                    raise
                self._history.outages += 1
        raise AssertionError("the service never came back")
