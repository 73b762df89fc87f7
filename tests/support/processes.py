"""Real `trueloom` processes on loopback."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

_READY = re.compile(
    r'"port": (\d+), "metrics_port": (\d+), "event": "ready"|ready on \S+:(\d+), .*:(\d+)/metrics'
)


def environment(settings):
    """The environment without the developer's own settings. `keys="x"` is TRUELOOM_KEYS."""
    kept = ("TRUELOOM_CACHE_DIR", "TRUELOOM_CONDA_CHANNEL")
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name in kept or not name.startswith(("TRUELOOM_", "OTEL_"))
    }
    given = {
        name if name.isupper() else f"TRUELOOM_{name.upper()}": str(value)
        for name, value in settings.items()
    }
    return inherited | given


def wait_until(condition, what, seconds=60):
    """Returns the first true value of `condition()`, for what gives no signal to wait on."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """`Server("serve", "gate", mode="shadow")` runs that command with those settings.

    It is started at once. Entering it waits until it is ready, and leaving it stops it.
    """

    python = sys.executable

    def __init__(self, *arguments, **settings):
        handle, name = tempfile.mkstemp(prefix="trueloom-", suffix=".log")
        self._log = Path(name)
        self.settings = {"port": 0, "metrics_port": 0, "drain_timeout_seconds": 10} | settings
        self.process = subprocess.Popen(
            [self.python, "-m", "trueloom", *map(str, arguments)],
            env=environment(self.settings),
            stdin=subprocess.DEVNULL,
            stdout=handle,
            stderr=handle,
        )
        os.close(handle)

    def __enter__(self):
        try:
            ports = wait_until(self._ports, "the server to be ready", seconds=180)
        except BaseException:
            self.kill()
            raise
        self.port, self.metrics_port = ports
        self.address = f"127.0.0.1:{self.port}"
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.kill()
            self._log.unlink()

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    @property
    def url(self):
        """Of the HTTP port. Give `http_port=0` for a free one."""
        found = re.search(r"HTTP is served at (\S+)", self.output)
        return found[1] if found else f"http://{self.address}"

    def logs(self, event):
        lines = [json.loads(line) for line in self.output.split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if line["event"] == event]

    def scrape(self):
        with urllib.request.urlopen(f"http://127.0.0.1:{self.metrics_port}/metrics") as response:
            return response.read().decode()

    def metric(self, name, **labels):
        """The sum of the samples with this name and at least these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.scrape())
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def _ports(self):
        if found := _READY.search(self.output):
            return [int(port) for port in found.groups() if port]
        assert self.process.poll() is None, f"the server stopped:\n{self.output}"
        return None


def trueloom(*arguments, stdin=None, **settings):
    """Runs one command to its end. The result's `rows()` parses its --json output."""
    result = subprocess.run(
        [sys.executable, "-m", "trueloom", *map(str, arguments)],
        env=environment(settings),
        input=stdin or "",
        capture_output=True,
        text=True,
        timeout=280,
    )
    result.rows = lambda: [json.loads(line) for line in result.stdout.splitlines()]
    return result
