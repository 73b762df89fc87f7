import stat
import subprocess
import sys

import psutil
import pytest

from tests.support.databases import psql
from tests.support.processes import free_port, wait_until
from trueloom.runtime.errors import StartupError
from trueloom.runtime.postgres.cluster import Cluster, ClusterSettings

OWNER = """
import sys
from trueloom.runtime.postgres.cluster import Cluster, ClusterSettings
with Cluster(ClusterSettings(data_dir=sys.argv[1])) as cluster:
    print(cluster.url, cluster.server.pid, flush=True)
    sys.stdin.read()
"""


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("killed", ["owner", "owner and warden", "everything"])
def test_it_restarts_with_its_data_after_kill_9(cluster, tmp_path, killed):
    command = [sys.executable, "-c", OWNER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as own:
        url, pid = own.stdout.readline().split()
        psql(cluster, url, "CREATE TABLE kept AS SELECT 42")
        server = psutil.Process(int(pid))
        (warden,) = set(psutil.Process(own.pid).children()) - {server}
        victims = {"owner": [], "owner and warden": [warden], "everything": [warden, server]}
        for process in (*victims[killed], own):
            process.kill()
    if killed == "owner":
        wait_until(lambda: is_gone(server), "the orphaned server to stop")

    with Cluster(ClusterSettings(data_dir=tmp_path)) as restarted:
        assert psql(cluster, restarted.url, "TABLE kept") == "42"


def test_a_second_owner_is_told_what_to_do(cluster):
    with (
        pytest.raises(StartupError, match=r"Another Trueloom is using .* --data-dir"),
        Cluster(ClusterSettings(data_dir=cluster.folder)),
    ):
        pass
    assert psql(cluster, cluster.url, "SELECT 1") == "1"


def test_a_first_start_without_the_network_says_what_to_do(tmp_path):
    settings = ClusterSettings(
        data_dir=tmp_path / "data",
        cache_dir=tmp_path / "cache",
        conda_channel=f"http://127.0.0.1:{free_port()}/conda-forge",
    )
    with pytest.raises(StartupError, match=r"needs the network.*DATABASE_URL"), Cluster(settings):
        pass


def test_it_is_private_and_leaves_other_folders_modes_alone(cluster):
    assert psql(cluster, cluster.url, "SHOW listen_addresses") == ""
    assert psutil.Process(cluster.server.pid).uids().real != 0
    for folder in (cluster.folder, cluster.data):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
