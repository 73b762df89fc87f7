"""A private PostgreSQL cluster in a data folder, reached through a private Unix socket.

The folder holds `postgres/`, its log and two locks. `owner.lock` is held by the process that runs
the cluster, and keeps a second one out. `server.lock` is inherited by every server process, so it
comes free exactly when the last of them is gone, however they ended.
"""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from pydantic import Field

from trueloom.runtime.errors import StartupError
from trueloom.runtime.postgres import disk
from trueloom.runtime.postgres.binaries import ensure_binaries
from trueloom.runtime.postgres.locks import owning, try_lock
from trueloom.runtime.postgres.unprivileged import server_folder, spawn
from trueloom.runtime.settings import Settings

NEW_CLUSTER_MAJOR = 18
_PATIENCE_SECONDS = 120
# Stops the server if this process dies: `read` returns when our end of the pipe closes.
_STOP_IF_ORPHANED = 'read _; kill -INT "$1"; rm -rf "$2"'


def _default_folder(for_root: str, variable: str, under_home: str) -> Path:
    if os.geteuid() == 0:
        return Path(for_root, "trueloom")
    return Path(os.environ.get(variable) or Path.home() / under_home, "trueloom")


class ClusterSettings(Settings):
    data_dir: Path = Field(
        default_factory=lambda: _default_folder("/var/lib", "XDG_DATA_HOME", ".local/share")
    )
    """Where the private cluster keeps its data."""
    cache_dir: Path = Field(
        default_factory=lambda: _default_folder("/var/cache", "XDG_CACHE_HOME", ".cache")
    )
    """Where PostgreSQL's programs are kept."""
    conda_channel: str = "conda-forge"
    """Where they are fetched from: conda-forge, or the URL of a mirror."""


class Cluster:
    """As a context manager: locks the folder, runs the server, and undoes both."""

    def __init__(self, settings: ClusterSettings) -> None:
        self._settings = settings
        self.folder = settings.data_dir.expanduser().absolute()
        self.data = self.folder / "postgres"
        self.log = self.folder / "postgres.log"
        self._held = ExitStack()
        self._running = ExitStack()

    def __enter__(self) -> "Cluster":
        with ExitStack() as held:
            lock = held.enter_context(owning(self.folder))
            if disk.too_full_to_write(self.folder):
                raise self._disk_full()
            cache = self._settings.cache_dir.expanduser().absolute()
            self.bin = ensure_binaries(cache, self._major(), self._settings.conda_channel)
            if not self.data.exists():
                self._initialise()
            # A socket's path may have only about 100 bytes, so it cannot live in the folder.
            self._sockets = Path(tempfile.mkdtemp(prefix="trueloom-", dir="/tmp"))
            held.callback(shutil.rmtree, self._sockets, ignore_errors=True)
            held.callback(self.stop)
            self.start()
            print(self.url, file=lock, flush=True)
            self._held = held.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    @property
    def url(self) -> str:
        return f"postgresql://trueloom@/postgres?host={self._sockets}&port=5432"

    def start(self) -> None:
        with (self.folder / "server.lock").open("w") as lock, self.log.open("a") as log:
            self._wait_for_old_server(lock)
            (self.data / "postmaster.pid").unlink(missing_ok=True)
            options = ["-p", "5432", "-k", str(server_folder(self._sockets)), "-h", ""]
            # An error's detail can quote a row, and with it a turn's text.
            options += ["-c", "log_error_verbosity=terse", "-c", "log_min_error_statement=panic"]
            self.server = spawn(self.bin / "postgres", self.data, options, log, lock.fileno())
        stopper = subprocess.Popen(
            [
                "/bin/sh",
                "-c",
                _STOP_IF_ORPHANED,
                "stopper",
                str(self.server.pid),
                str(self._sockets),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._running.enter_context(stopper)
        self._running.callback(stopper.kill)
        self._running.callback(self.server.wait)
        self._running.callback(self.server.send_signal, signal.SIGINT)
        self._await_ready()

    def stop(self) -> None:
        self._running.close()

    def _major(self) -> int:
        """A data folder opens only with the major version that made it."""
        try:
            return int((self.data / "PG_VERSION").read_text())
        except FileNotFoundError:
            return NEW_CLUSTER_MAJOR
        except PermissionError:
            raise StartupError(
                f"{self.data} belongs to another user. Run as that user, or choose another folder "
                "with --data-dir."
            ) from None

    def _initialise(self) -> None:
        # Built aside and then renamed, so that a kill halfway leaves no broken cluster.
        draft = self.folder / "postgres.new"
        shutil.rmtree(draft, ignore_errors=True)
        options = ["-U", "trueloom", "--auth=trust", "--encoding=UTF8", "--no-locale"]
        with self.log.open("a") as log:
            if spawn(self.bin / "initdb", server_folder(draft), options, log).wait():
                raise self._failure("initdb failed")
        draft.rename(self.data)

    def _wait_for_old_server(self, lock: IO[str]) -> None:
        if try_lock(lock):
            return
        # Its owner is dead, since the folder is ours, and the shell that stops it may be too.
        with suppress(OSError, ValueError, IndexError):
            os.kill(int(self._status_lines()[0]), signal.SIGINT)
        for _ in _polls():
            if try_lock(lock):
                return
        raise self._failure("An earlier PostgreSQL on this folder has not stopped")

    def _await_ready(self) -> None:
        for _ in _polls():
            if self.server.poll() is not None:
                raise self._failure("PostgreSQL stopped as it started")
            with suppress(FileNotFoundError):
                if "ready" in self._status_lines():
                    return
        raise self._failure("PostgreSQL did not finish starting")

    def _status_lines(self) -> list[str]:
        return [line.strip() for line in (self.data / "postmaster.pid").read_text().splitlines()]

    def _failure(self, what: str) -> StartupError:
        if disk.too_full_to_start(self.folder):
            return self._disk_full()
        last_lines = self.log.read_text(errors="replace").splitlines()[-5:]
        return StartupError("\n  ".join([f"{what}. The end of {self.log}:", *last_lines]))

    def _disk_full(self) -> StartupError:
        return StartupError(f"{disk.DISK_FULL}. Make room on the disk that holds {self.folder}.")


def _polls() -> Iterator[None]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.02)
