import httpx
import pytest

from tests.console.team import Team
from tests.support.databases import new_database
from tests.support.processes import Server
from tests.support.tenants import new_tenant


@pytest.fixture(scope="session")
def site(cluster, keys_file):
    """The console on a real suite."""
    settings = {"database_url": new_database(cluster), "report_timeout_seconds": 30}
    hosts = "Console.example.com, other.example.com"
    with Server("up", http_port=0, keys_file=keys_file, console_hosts=hosts, **settings) as server:
        yield server


@pytest.fixture
def team(site, tenant):
    with Team(site, tenant) as ours:
        yield ours


@pytest.fixture
def other_team(site):
    with Team(site, new_tenant()) as theirs:
        yield theirs


@pytest.fixture
def visitor(site):
    """Has not signed in."""
    with httpx.Client(base_url=site.url, timeout=60) as client:
        yield client
