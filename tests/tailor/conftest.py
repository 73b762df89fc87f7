import grpc
import pytest

from tests.support.databases import psql
from tests.support.processes import Server
from tests.tailor.desk import RULES, Desk
from tests.tailor.endpoints import Endpoint, answer_with


@pytest.fixture
def empty_desk(tailor_server, tenant):
    with grpc.insecure_channel(tailor_server.address) as channel:
        yield Desk(channel, tenant)


@pytest.fixture
def desk(empty_desk):
    empty_desk.stock()
    empty_desk.ImportRules(rules=RULES)
    return empty_desk


@pytest.fixture(scope="session")
def _model():
    with Endpoint(None) as endpoint:
        yield endpoint


@pytest.fixture
def model(_model):
    """The replica's model tier. It finds no tool until it is told otherwise."""
    _model.respond = lambda _: answer_with([])
    _model.requests.clear()
    return _model


@pytest.fixture(scope="session")
def replica_server(tailor_server, _model):
    """A second replica on the same database, and the only one with a model tier."""
    model = {"tailor_model_url": _model.url, "tailor_model": "m", "tailor_model_api_key": "k"}
    with Server("serve", "tailor", **tailor_server.settings, **model) as server:
        yield server


@pytest.fixture
def replica(replica_server, model, tenant):
    with grpc.insecure_channel(replica_server.address) as channel:
        yield Desk(channel, tenant)


@pytest.fixture
def sql(cluster, tailor_server):
    return lambda statement: psql(cluster, tailor_server.settings["database_url"], statement)


@pytest.fixture
def everything_stored(sql, tenant):
    """All of the tenant's rows in every table, as text."""
    tables = sql(
        "SELECT DISTINCT table_name FROM information_schema.columns "
        "WHERE table_schema = 'tailor' AND column_name = 'tenant'"
    ).split()
    selects = (f"SELECT t::text FROM tailor.{n} t WHERE tenant = '{tenant.name}'" for n in tables)
    query = " UNION ALL ".join(selects)
    return lambda: sql(query).lower()
