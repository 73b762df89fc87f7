"""A caller that takes random steps, and repeats each request until it is answered."""

import itertools
import random
import time

import grpc

from tests.soak.fleet import PATIENCE_SECONDS
from tests.soak.history import WORD
from trueloom.runtime.statuses import error_info

_REFUSALS = {"ERASED", "NOT_FOUND", "STALE_LEASE", "WRONG_STATE"}
_OUTAGES = {"UNAVAILABLE", "DEADLINE_EXCEEDED", "RESOURCE_EXHAUSTED", "CANCELLED"}


class Caller:
    def __init__(self, name, seed, api, history):
        self.random, self.history = random.Random(f"{seed} {history.tenant} {name}"), history
        self._api = api
        # Both tenants use the same ids, so that a query which forgets its tenant shows.
        self._ids = (f"{name}-{number}" for number in itertools.count())

    def run(self, weights, stop):
        while not stop.is_set():
            (step,) = self.random.choices(list(weights), list(weights.values()))
            step(self)

    def new_id(self):
        return next(self._ids)

    def current(self, kind, *, lasts, among=3):
        """One of a few ids, which move on every so many operations."""
        return f"{kind}-{self.history.operations // lasts + self.random.randrange(among)}"

    def recent(self, items):
        return self.random.choice(items[-4:]) if items else None

    def send(self, rpc, fields):
        """The answer, or None if the request was refused."""
        deadline, history = time.monotonic() + PATIENCE_SECONDS, self.history
        history.operations += 1
        while time.monotonic() < deadline:
            asked_at = time.monotonic()
            try:
                answer = self._api.call(rpc, fields)
            except grpc.RpcError as error:
                if error.code().name in _OUTAGES:
                    history.seen["outage"] += 1
                    time.sleep(0.05)
                    continue
                history.seen[reason := error_info(error).reason] += 1
                if reason not in _REFUSALS:
                    history.faults.append(f"{rpc} failed with {error.code()}: {error.details()}")
                return None
            self._inspect(rpc, fields, answer, asked_at)
            return answer
        raise AssertionError(f"{rpc} was never answered")

    def _inspect(self, rpc, fields, answer, asked_at):
        for word in set(WORD.findall(str(answer))) - set(WORD.findall(str(fields))):
            if word not in self.history.owners:
                self.history.faults.append(f"{rpc} showed another tenant's {word}")
            elif self.history.was_erased(word, before=asked_at):
                self.history.faults.append(f"{rpc} showed the erased {word}")
