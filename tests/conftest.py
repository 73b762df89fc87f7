import os

# gRPC reads these when it is imported. Its fork handlers can stall a test that starts a process.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

import hypothesis
import pytest

from tests.support.databases import new_database
from tests.support.processes import Server
from tests.support.tenants import new_tenant, write_keys
from trueloom.runtime.postgres.cluster import Cluster, ClusterSettings

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with Cluster(ClusterSettings(data_dir=tmp_path_factory.mktemp("cluster"))) as running:
        yield running


@pytest.fixture
def own_cluster(tmp_path):
    """A cluster that the test may stop, start or freeze."""
    with Cluster(ClusterSettings(data_dir=tmp_path / "cluster")) as running:
        yield running


@pytest.fixture(scope="session")
def keys_file(tmp_path_factory):
    return write_keys(tmp_path_factory.mktemp("keys") / "keys")


@pytest.fixture
def tenant():
    return new_tenant()


def _serve_alone(service, cluster, keys_file):
    url = new_database(cluster, service)
    return Server("serve", service, database_url=url, keys_file=keys_file)


@pytest.fixture(scope="session")
def retry_server(cluster, keys_file):
    with _serve_alone("retry", cluster, keys_file) as server:
        yield server


@pytest.fixture(scope="session")
def tailor_server(cluster, keys_file):
    with _serve_alone("tailor", cluster, keys_file) as server:
        yield server


@pytest.fixture(scope="session")
def recall_server(cluster, keys_file):
    with _serve_alone("recall", cluster, keys_file) as server:
        yield server


@pytest.fixture(scope="session")
def gate_server(retry_server, keys_file):
    """Reports to `retry_server`, and waits for it however busy the machine is."""
    settings = {"retry_address": retry_server.address, "report_timeout_seconds": 30}
    with Server("serve", "gate", keys_file=keys_file, **settings) as server:
        yield server


@pytest.fixture(scope="session")
def suite(cluster, keys_file):
    """All four services under `trueloom up`."""
    settings = {"database_url": new_database(cluster), "report_timeout_seconds": 30}
    with Server("up", keys_file=keys_file, http_port=0, **settings) as server:
        yield server
