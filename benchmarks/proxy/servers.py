"""The provider, and each proxy in front of it, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.harness import NO_TELEMETRY, peer_python, throwaway_cluster
from tests.support.databases import new_database
from tests.support.processes import Server, free_port, wait_until

KEY = "sk-benchmark-0123456789abcdef"


@dataclass(frozen=True, slots=True)
class Front:
    port: int
    pids: dict[str, int]

    def cpu_seconds(self) -> dict[str, float]:
        """Each process with its children."""
        return {name: sum(map(_cpu, _family(pid))) for name, pid in self.pids.items()}

    def megabytes(self, name: str) -> float:
        return float(sum(each.memory_info().rss for each in _family(self.pids[name])) / 1e6)


def _family(pid: int) -> list[psutil.Process]:
    return [process := psutil.Process(pid), *process.children(recursive=True)]


def _cpu(process: psutil.Process) -> float:
    with suppress(psutil.NoSuchProcess):
        return float(sum(process.cpu_times()[:4]))
    return 0


@contextmanager
def provider(replies: Sequence[Sequence[str]]) -> Iterator[Front]:
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(replies, file)
        file.flush()
        port = free_port()
        command = [sys.executable, "-m", "benchmarks.proxy.provider", str(port), file.name]
        with _listening(command, port):
            yield Front(port, {})


@contextmanager
def trueloom(upstream: Front) -> Iterator[Front]:
    """One process a service, as on Kubernetes. Every turn is written to the ledger."""
    patient = {"report_timeout_seconds": 60, "proxy_timeout_seconds": 60}
    with (
        throwaway_cluster() as cluster,
        Server("serve", "retry", database_url=new_database(cluster, "retry")) as retry,
        Server("serve", "gate", retry_address=retry.address, **patient) as gate,
        Server(
            *("serve", "proxy", "--upstream", f"http://127.0.0.1:{upstream.port}/v1"),
            gate_address=gate.address,
            retry_address=retry.address,
            **patient,
        ) as proxy,
    ):
        servers = {"proxy": proxy, "gate": gate, "retry": retry}
        yield Front(proxy.port, {name: server.process.pid for name, server in servers.items()})
        assert not proxy.metric("trueloom_proxy_skipped_total"), "the proxy failed open"


@contextmanager
def litellm(upstream: Front) -> Iterator[Front]:
    model = {"model": "openai/model", "api_key": KEY}
    model["api_base"] = f"http://127.0.0.1:{upstream.port}/v1"
    guardrail = {
        "guardrail": "litellm_guardrail.Surrender",
        "mode": "post_call",
        "default_on": True,
    }
    config = {
        "model_list": [{"model_name": "model", "litellm_params": model}],
        "guardrails": [{"guardrail_name": "surrender", "litellm_params": guardrail}],
        "general_settings": {"master_key": KEY},
    }
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(Path(__file__).with_name("litellm_guardrail.py"), folder)
        (file := Path(folder, "config.yaml")).write_text(json.dumps(config))
        port = free_port()
        command = [peer_python("litellm").with_name("litellm"), "--config", file]
        command += ["--host", "127.0.0.1", "--port", str(port)]
        with _listening(command, port, LITELLM_LOG="ERROR", LITELLM_MODE="PRODUCTION") as pid:
            yield Front(port, {"proxy": pid})


@contextmanager
def _listening(command: Sequence[str | Path], port: int, **settings: str) -> Iterator[int]:
    def answers() -> bool:
        assert process.poll() is None, f"{command[0]} stopped"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    environment = os.environ | NO_TELEMETRY | settings
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(answers, str(command[0]), seconds=300)
            yield process.pid
        finally:
            process.kill()
