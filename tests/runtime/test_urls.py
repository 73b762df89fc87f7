"""URLs as hosted databases hand them out, against a PostgreSQL that speaks TLS."""

import shutil
import socket
import subprocess
from types import SimpleNamespace

import pytest
import trustme

from tests.support.databases import psql
from tests.support.processes import free_port, wait_until
from trueloom.runtime.errors import StartupError
from trueloom.runtime.postgres.cluster import Cluster, ClusterSettings
from trueloom.runtime.postgres.connecting import DatabaseSettings, connected
from trueloom.runtime.postgres.unprivileged import spawn
from trueloom.runtime.postgres.urls import read_url

USES_TLS = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    folder, port, authority = tmp_path_factory.mktemp("hosted"), free_port(), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trustme.CA().cert_pem.write_to_path(folder / "stranger.pem")
    with Cluster(ClusterSettings(data_dir=folder)) as cluster:
        psql(cluster, cluster.url, "ALTER USER trueloom PASSWORD 'hunter2'")
    pem = cluster.data / "server.pem"
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(pem)
    pem.chmod(0o600)
    shutil.chown(pem, cluster.data.stat().st_uid)
    (cluster.data / "pg_hba.conf").write_text("hostssl all all 127.0.0.1/32 scram-sha-256\n")
    options = ["-h", "127.0.0.1", "-p", str(port), "-k", "", "-l"]
    options += ["--ssl_cert_file=server.pem", "--ssl_key_file=server.pem"]
    with (
        cluster.log.open("a") as log,
        spawn(cluster.bin / "postgres", cluster.data, options, log) as server,
    ):
        try:
            ask = [cluster.bin / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
            wait_until(lambda: subprocess.run(ask).returncode == 0, "PostgreSQL")
            url = f"postgresql://trueloom:hunter2@localhost:{port}/postgres"
            yield SimpleNamespace(url=url, folder=folder)
        finally:
            server.terminate()


@pytest.fixture
def connect(hosted, monkeypatch):
    def connect(query, *, system="ca.pem", host="localhost"):
        read_url.cache_clear()
        monkeypatch.setenv("SSL_CERT_FILE", str(hosted.folder / system))
        url = f"{hosted.url.replace('localhost', host)}?{query}"
        return connected(DatabaseSettings(database_url=url))

    return connect


@pytest.mark.parametrize(
    "query",
    [
        "sslmode=require&channel_binding=require",
        "sslmode=require&channel_binding=prefer&gssencmode=disable",
        "sslmode=verify-full&sslrootcert=system",
        "sslrootcert=system",
        "ssl=true&connect_timeout=10&keepalives=0&sslsni=1&sslcompression=0",
        "options=-c%20search_path%3Dpublic&client_encoding=UTF8&target_session_attrs=read-write",
    ],
)
async def test_an_ordinary_url_connects(connect, query):
    async with connect(query) as sql:
        assert await sql.fetchval(USES_TLS)


@pytest.mark.parametrize("query", ["sslmode=require&channel_binding=require", "sslrootcert=system"])
@pytest.mark.parametrize("impostor", [{"system": "stranger.pem"}, {"host": "127.0.0.1"}])
async def test_a_server_that_cannot_prove_its_name_is_refused(connect, query, impostor):
    with pytest.raises(StartupError, match=r"Cannot trust the certificate.*sslrootcert"):
        async with connect(query, **impostor):
            pass


async def test_without_the_systems_authorities_mozillas_are_used(connect, hosted, monkeypatch):
    monkeypatch.setattr("certifi.where", lambda: str(hosted.folder / "ca.pem"))
    async with connect("sslrootcert=system", system="absent.pem") as sql:
        assert await sql.fetchval(USES_TLS)


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("channel_binding=require&sslmode=disable", "channel_binding=require needs TLS"),
        ("channel_binding=required", "channel_binding must be one of"),
        ("sslrootcert=system&sslmode=require", "needs sslmode=verify-full"),
        ("sslmode=verify-full", "needs sslrootcert"),
        ("gssencmode=require", "gssencmode=require is not supported"),
        ("require_auth=scram-sha-256", "require_auth=scram-sha-256 is not supported"),
        ("connect_timeout=soon", "connect_timeout must be a whole number"),
        ("sslmood=require", 'parameter "sslmood"'),
    ],
)
async def test_what_cannot_be_honoured_is_refused_by_name(connect, query, named):
    with pytest.raises(StartupError, match=named) as caught:
        async with connect(query):
            pass
    assert "hunter2" not in str(caught.value)


async def test_keepalives_and_the_applications_name_take_effect(connect):
    async with connect("keepalives_interval=7&keepalives_count=3&application_name=shop") as sql:
        wire = sql._transport.get_extra_info("socket")
        assert wire.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert wire.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL) == 7
        assert wire.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT) == 3
        assert await sql.fetchval("SHOW application_name") == "shop"


async def test_connect_timeout_bounds_the_wait_for_a_silent_server():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://me@127.0.0.1:{silent.getsockname()[1]}/x?connect_timeout=1"
        with pytest.raises(StartupError, match="did not answer in time"):
            async with connected(DatabaseSettings(database_url=url, database_timeout_seconds=900)):
                pass
