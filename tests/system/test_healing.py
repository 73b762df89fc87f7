"""`up` loses its own PostgreSQL, to a kill and to a full disk, and nobody restarts anything."""

import os
import signal
import subprocess
import uuid
from contextlib import suppress

import grpc
import pytest

from tests.support.calls import refused
from tests.support.processes import Server, wait_until
from tests.system import turns
from tests.system.api import Api, serving, why_not_serving
from trueloom.runtime.postgres.disk import DISK_FULL


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", tmp_path]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("only root can mount a small file system")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def kill_postgres(folder):
    os.kill(int((folder / "postgres/postmaster.pid").read_text().split()[0]), signal.SIGKILL)


def write_note(api, text):
    api.recall.CreateNote(space_id="kept", note={"text": text, "source_id": text}, commit=True)


def notes(api):
    return {note.text for note in api.recall.ListNotes(space_id="kept").notes}


def wait_until_it_writes(api, text):
    def written():
        with suppress(grpc.RpcError):
            return not write_note(api, text)

    wait_until(written, "a write to succeed")


def test_a_killed_postgres_is_started_again_each_time(tmp_path):
    with Server("up", "--data-dir", tmp_path) as up, Api.at(up.address) as api:
        write_note(api, "0")
        for kills in (1, 2):
            kill_postgres(tmp_path)
            wait_until(lambda n=kills: len(up.logs("restarting PostgreSQL")) >= n, "the restart")
            wait_until_it_writes(api, str(kills))
        assert notes(api) == {"0", "1", "2"}
    assert not (tmp_path / "postgres/postmaster.pid").exists()


def test_a_full_disk_is_named_and_all_recovers_once_there_is_room(small_disk):
    filler = small_disk / "filler"

    def fill():
        with suppress(OSError), filler.open("ab", buffering=0) as file:
            while True:
                file.write(bytes(65536))

    with (
        Server("up", "--data-dir", small_disk, report_timeout_seconds=30) as up,
        Api.at(up.address) as api,
    ):
        write_note(api, "before")
        fill()
        wait_until(lambda: why_not_serving(up.address) == DISK_FULL, "readiness to say why")

        def stays_down():
            fill()
            return up.logs("PostgreSQL did not start")

        kill_postgres(small_disk)
        assert DISK_FULL in wait_until(stays_down, "a start to fail")[0]["cause"]
        with refused("DATABASE_UNAVAILABLE", match=DISK_FULL):
            write_note(api, "refused")
        assert why_not_serving(up.address) == DISK_FULL

        filler.unlink()
        wait_until(lambda: serving(up.address), "readiness")
        wait_until_it_writes(api, "after")
        assert notes(api) == {"before", "after"}
        turns.run_across_all_four(api, uuid.uuid4().hex)
