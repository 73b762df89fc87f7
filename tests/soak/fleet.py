"""Two replicas of each service on one supervised PostgreSQL, and the means to kill any of them."""

import random
import socket
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import psutil

from tests.support.databases import new_database
from tests.support.processes import Server, wait_until
from tests.support.tenants import write_keys
from tests.system.api import serving
from trueloom.cli.suite import STATEFUL, ServiceName
from trueloom.runtime.postgres.cluster import Cluster, ClusterSettings
from trueloom.runtime.postgres.supervisor import supervised

PATIENCE_SECONDS = 600
VICTIMS = ("postgres", *map(str, ServiceName))


class Fleet:
    def __init__(self, stack, cluster, keys_file):
        self.cluster, self.url = cluster, new_database(cluster, *STATEFUL)
        self._stack, self._replicas, self._ever_started = stack, {}, []
        ports = _unused_ports()
        self._ports = {str(name): (next(ports), next(ports)) for name in ServiceName}
        self.addresses = {
            name: "ipv4:" + ",".join(f"127.0.0.1:{port}" for port in pair)
            for name, pair in self._ports.items()
        }
        self._settings = {
            "database_url": self.url,
            "keys_file": keys_file,
            "retry_address": self.addresses["retry"],
            "lease_seconds": 2,  # Short, so that leases lapse and workers compete for them.
            "recall_large_space": 8,  # So that PostgreSQL's indexes are searched and erased too.
            "drain_timeout_seconds": 0,
        }
        self._start([(name, port) for name, pair in self._ports.items() for port in pair])

    def kill(self, victim, chance):
        """Returns once all are ready again. Only a replica that was killed is started anew."""
        if victim == "postgres":
            self._kill_postgres(chance)
        else:
            replica = victim, chance.choice(self._ports[victim])
            self._replicas[replica].kill()
            self._start([replica])
        for (name, port), server in self._replicas.items():
            assert server.process.poll() is None, f"{name} stopped by itself:\n{server.output}"
            ready = partial(serving, f"127.0.0.1:{port}")
            wait_until(ready, f"{name} to recover by itself", PATIENCE_SECONDS)

    def _kill_postgres(self, chance):
        """Its first process alone, or all of them at once as a lost machine would."""
        old = self.cluster.server
        postmaster = psutil.Process(old.pid)
        for process in (postmaster, *chance.choice([[], postmaster.children()])):
            with suppress(psutil.NoSuchProcess):
                process.kill()

        def is_back():
            with suppress(FileNotFoundError):
                status = (self.cluster.data / "postmaster.pid").read_text().split()
                return "ready" in status and status[0] != str(old.pid)

        wait_until(is_back, "PostgreSQL to be restarted", PATIENCE_SECONDS)

    def _start(self, replicas):
        for name, port in replicas:
            server = self._replicas[name, port] = Server("serve", name, port=port, **self._settings)
            self._stack.push(server)
            self._ever_started.append(server)
        for replica in replicas:
            self._replicas[replica].__enter__()

    def failed_calls(self):
        """What the replicas logged of errors that they did not expect."""
        events = ("call failed", "job failed")
        return [line for s in self._ever_started for e in events for line in s.logs(e)]


@contextmanager
def running_fleet(folder):
    with (
        Cluster(ClusterSettings(data_dir=folder / "cluster")) as cluster,
        supervised(cluster),
        ExitStack() as stack,
    ):
        yield Fleet(stack, cluster, write_keys(folder / "keys"))


def _unused_ports():
    """Below the system's own range, where a connection could take a killed replica's port."""
    for port in random.sample(range(20_000, 30_000), 200):
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        yield port
