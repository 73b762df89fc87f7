"""Databases in a private cluster."""

import subprocess
import uuid
from contextlib import contextmanager

import psutil

from tests.support.processes import trueloom


def psql(cluster, url, statement):
    command = [cluster.bin / "psql", url, "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statement]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def new_database(cluster, *migrated):
    """The URL of an empty database, with the schemas of the services named."""
    name = f"test_{uuid.uuid4().hex}"
    psql(cluster, cluster.url, f"CREATE DATABASE {name}")
    url = cluster.url.replace("/postgres?", f"/{name}?")
    if migrated:
        result = trueloom("migrate", *migrated, database_url=url)
        assert result.returncode == 0, result.stderr
    return url


@contextmanager
def frozen(pid):
    """Suspends a process that a test started, with its children."""
    parent = psutil.Process(pid)
    parent.suspend()
    family = [parent, *parent.children(recursive=True)]
    _each(family, psutil.Process.suspend)
    try:
        yield
    finally:
        _each(family, psutil.Process.resume)


def _each(processes, act):
    for process in processes:
        try:
            act(process)
        except psutil.NoSuchProcess:
            continue
