"""Writes a tenant's records through the API, and keeps the database for later releases to open.

Run `python -m tests.system.upgrade.record` once for each release, and commit the folder that it
makes. A released folder is never made again.
"""

import hashlib
import json
import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path

from scripts.surface import RELEASES
from tests.support.databases import new_database
from tests.support.processes import Server
from tests.system.api import Api
from tests.system.records import WRITERS, read_back
from trueloom.cli.suite import STATEFUL
from trueloom.runtime.postgres.cluster import Cluster, ClusterSettings

MARK = "heron"


def migration_digests():
    return {
        f"{name}/{file.name}": hashlib.sha256(file.read_bytes()).hexdigest()
        for name in STATEFUL
        for file in name.module.SCHEMA.steps().values()
    }


def write_everything(api):
    for write in WRITERS.values():
        write(api, MARK)
    # An open ticket would expire in the years to come, and then read differently.
    for conversation in ("chat", "hushed"):
        flag = api.retry.FlagTurn(context={"conversation_id": conversation, "turn_id": "t1"})
        ticket = flag.decision.ticket
        api.retry.ReleaseLease(ticket_id=ticket.id, lease_token=ticket.lease_token, fail=True)


def record(cluster, folder):
    url = new_database(cluster)
    with Server("up", database_url=url) as suite, Api.at(suite.address) as api:
        write_everything(api)
        expected = {"migrations": migration_digests(), "reads": read_back(api)}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "expected.json").write_text(json.dumps(expected, indent=1, sort_keys=True) + "\n")
    dump = [cluster.bin / "pg_dump", "--no-owner", "--compress=9", url]
    subprocess.run([*dump, "--file", folder / "dump.sql.gz"], check=True)


if __name__ == "__main__":
    if (RELEASES / version("trueloom") / "dump.sql.gz").exists():
        raise SystemExit("This release is already recorded, and a record is never rewritten.")
    with (
        tempfile.TemporaryDirectory() as scratch,
        Cluster(ClusterSettings(data_dir=Path(scratch))) as running,
    ):
        record(running, RELEASES / version("trueloom"))
    print(f"Recorded {RELEASES / version('trueloom')}")
