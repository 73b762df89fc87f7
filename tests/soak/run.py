"""One soak from start to finish."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from tests.soak import steps
from tests.soak.caller import Caller
from tests.soak.checks import CHECKS, Stored
from tests.soak.fleet import VICTIMS, running_fleet
from tests.soak.history import History
from tests.support.processes import wait_until
from tests.support.tenants import Tenant
from tests.system.api import Api

TENANTS = (Tenant("tenant0"), Tenant("tenant1"))
CALLERS_A_TENANT = 6


@dataclass
class Soak:
    histories: list = field(default_factory=lambda: [History(t.name) for t in TENANTS])
    killed: list = field(default_factory=list)
    stored: Stored | None = None
    failed_calls: list = field(default_factory=list)

    @property
    def operations(self):
        return sum(history.operations for history in self.histories)

    def faults(self):
        """By the name of each check, what it found."""
        found = {check.__name__: [] for check in CHECKS}
        for check, history in itertools.product(CHECKS, self.histories):
            found[check.__name__] += [f"{history.tenant}: {f}" for f in check(history, self.stored)]
        return found | {"no_server_logged_a_bug": self.failed_calls}


def run_soak(folder, *, seed, operations, kills, seconds):
    """Ends early after `seconds`. The seed fixes each caller's dice, but not their timing."""
    soak, stop, chance = Soak(), threading.Event(), random.Random(seed)
    deadline = time.monotonic() + seconds
    with running_fleet(folder) as fleet, Api.at(fleet.addresses) as api:
        callers = [
            Caller(f"caller{n}", seed, api.sending(tenant.admin), history)
            for tenant, history in zip(TENANTS, soak.histories, strict=True)
            for n in range(CALLERS_A_TENANT)
        ]
        for caller in callers[::CALLERS_A_TENANT]:
            steps.prepare(caller)

        def work_until(goal):
            def is_over():
                return time.monotonic() > deadline or any(run.done() for run in runs)

            wait_until(lambda: soak.operations >= goal or is_over(), "operations", 2 * seconds)
            return not is_over()

        with ThreadPoolExecutor(len(callers)) as threads:
            runs = [threads.submit(caller.run, steps.WEIGHTS, stop) for caller in callers]
            try:
                for number, victim in enumerate(_victims(chance, kills), 1):
                    if not work_until(operations * number // (kills + 1)):
                        break
                    fleet.kill(victim, chance)
                    soak.killed.append(victim)
                    print(f"Kill {number}: {victim}, {soak.operations:,} operations", flush=True)
                work_until(max(operations, soak.operations + 100))
            finally:
                stop.set()
        for run in runs:
            run.result()
        soak.stored, soak.failed_calls = Stored.read(fleet.cluster, fleet.url), fleet.failed_calls()
    return soak


def _victims(chance, kills):
    """Each kind once before any kind again, so that a short run meets them all."""
    rounds = (chance.sample(VICTIMS, len(VICTIMS)) for _ in range(kills))
    return [victim for shuffled in rounds for victim in shuffled][:kills]
