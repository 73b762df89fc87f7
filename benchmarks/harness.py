"""What the benchmarks share: real servers, peers in environments of their own, and the report."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.support.databases import new_database
from tests.support.processes import Server
from trueloom.runtime.postgres.cluster import Cluster, ClusterSettings

ROOT = Path(__file__).resolve().parent.parent

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "ANONYMIZED_TELEMETRY": "False",
    "MEM0_TELEMETRY": "False",
    "NEMO_GUARDRAILS_NO_USAGE_STATS": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "OTEL_SDK_DISABLED": "true",
}


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()]


@contextmanager
def throwaway_cluster() -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory() as folder, Cluster(ClusterSettings(data_dir=folder)) as c:
        yield c


@contextmanager
def serving(service: str, **settings: object) -> Iterator[Server]:
    """One stateful service in a process of its own, on an empty database, with no keys."""
    with throwaway_cluster() as cluster:
        url = new_database(cluster, service)
        with Server("serve", service, database_url=url, **settings) as server:
            yield server


def run_peer(name: str, script: Path, request: object) -> Any:
    """Runs `script` among the packages of peers/NAME.txt.

    The script's arguments are a file that holds `request` and a file for its answer, both JSON.
    """
    with tempfile.TemporaryDirectory() as scratch:
        asked, answered = Path(scratch, "request.json"), Path(scratch, "answer.json")
        asked.write_text(json.dumps(request))
        command = [peer_python(name), "-P", script.resolve(), asked, answered]
        environment = os.environ | NO_TELEMETRY
        subprocess.run(command, check=True, cwd=scratch, env=environment, stdout=sys.stderr)
        return json.loads(answered.read_text())


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |")
    print(flush=True)


def peer_python(name: str) -> Path:
    wanted, home = ROOT / f"benchmarks/peers/{name}.txt", ROOT / ".tools/peers" / name
    python, installed = home / "bin/python", home / "installed.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        uv = shutil.which("uv") or ROOT / ".tools/uv/bin/uv"
        subprocess.run([uv, "venv", "-q", "--clear", "--python", sys.executable, home], check=True)
        subprocess.run([uv, "pip", "install", "-q", "--python", python, "-r", wanted], check=True)
        shutil.copy(wanted, installed)
    return python
