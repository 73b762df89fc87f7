import pytest

from tests.retry.backend import Backend
from tests.support.databases import psql
from tests.support.tenants import new_tenant
from trueloom.runtime.channels import open_blocking_channel


@pytest.fixture(scope="session")
def channel(retry_server):
    with open_blocking_channel(retry_server.address) as opened:
        yield opened


@pytest.fixture
def backend(channel, tenant):
    return Backend(channel, tenant)


@pytest.fixture
def stranger(channel):
    return Backend(channel, new_tenant())


@pytest.fixture
def query(cluster, retry_server, tenant):
    """Runs SQL on the server's database. `{ours}` is the condition for the test's tenant."""
    url, ours = retry_server.settings["database_url"], f"tenant = '{tenant.name}'"
    return lambda statement: psql(cluster, url, statement.replace("{ours}", ours))


@pytest.fixture
def let_pass(query):
    """Moves the tenant's rows into the past, as if this much time had gone by."""

    def shift(interval):
        def earlier(*columns):
            return ", ".join(f"{column} = {column} - interval '{interval}'" for column in columns)

        ticket_times = earlier("create_time", "turn_time", "expire_time", "lease_expire_time")
        query(
            f"UPDATE retry.arrivals SET {earlier('create_time')} WHERE {{ours}};"
            f"UPDATE retry.tickets SET {ticket_times} WHERE {{ours}};"
            f"UPDATE retry.turns SET {earlier('create_time')} WHERE {{ours}}"
        )

    return shift
