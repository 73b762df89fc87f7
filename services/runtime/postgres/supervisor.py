"""Starts the private cluster's server again whenever it stops."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from trueloom.runtime.errors import StartupError
from trueloom.runtime.postgres.cluster import Cluster

log = structlog.get_logger()

_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 5.0


@contextmanager
def supervised(cluster: Cluster) -> Iterator[None]:
    done = threading.Event()
    thread = threading.Thread(target=_supervise, args=(cluster, done), name="postgres")
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _supervise(cluster: Cluster, done: threading.Event) -> None:
    pause, started_at = _FIRST_PAUSE_SECONDS, time.monotonic()
    while not done.wait(pause):
        if cluster.server.poll() is None:
            # Only a server that has stayed up for a while ends the back-off.
            if time.monotonic() - started_at > _LONGEST_PAUSE_SECONDS:
                pause = _FIRST_PAUSE_SECONDS
            continue
        log.error("restarting PostgreSQL", exit_status=cluster.server.returncode)
        try:
            cluster.stop()
            cluster.start()
        except (StartupError, OSError) as error:
            log.error("PostgreSQL did not start", cause=str(error))
            cluster.stop()
        pause, started_at = min(pause * 2, _LONGEST_PAUSE_SECONDS), time.monotonic()
