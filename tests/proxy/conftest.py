from dataclasses import dataclass

import grpc
import httpx
import pytest

from tests.proxy import provider as scripted
from tests.proxy.agent import PATHS, call_sdk
from tests.retry.backend import Backend
from tests.support.databases import new_database
from tests.support.processes import Server

# However busy the machine is, no service is taken to be down.
PATIENT = {"report_timeout_seconds": 30, "proxy_timeout_seconds": 30}


@pytest.fixture(scope="session")
def provider():
    with scripted.serving() as server:
        yield server


@pytest.fixture(scope="session")
def loom(cluster, keys_file, provider):
    """`trueloom up` with the proxy, as the README starts it."""
    flags = ("--http-port", 0, "--upstream", f"{provider.url}/v1")
    url = new_database(cluster)
    with Server("up", *flags, database_url=url, keys_file=keys_file, **PATIENT) as server:
        yield server


@pytest.fixture(scope="session")
def blocking_loom(loom, keys_file, provider):
    """A proxy of its own, before a gate of its own that blocks false claims."""
    shared = {"retry_address": loom.address, "keys_file": keys_file, **PATIENT}
    with (
        Server("serve", "gate", gate_policy="unbacked_claim=block", **shared) as gate,
        Server(
            "serve", "proxy", upstream=f"{provider.url}/v1", gate_address=gate.address, **shared
        ) as server,
    ):
        yield server


@dataclass
class Door:
    """One tenant's way through one proxy."""

    server: Server
    key: str

    def ask(self, script, api, body, *, stream=True, **ours):
        headers = self.headers(**ours)
        return call_sdk(self.server.url, script.key, api, body, stream=stream, headers=headers)

    def post(self, script, api, body, **ours):
        """Opens the response without an SDK, and leaves it unread."""
        headers = self.headers(**ours) | {"authorization": f"Bearer {script.key}"}
        url = f"{self.server.url}/v1/{PATHS[api]}"
        return httpx.stream("POST", url, json=body, headers=headers, timeout=60, verify=False)

    def headers(self, **ours):
        return {f"Trueloom-{name}": value for name, value in ({"key": self.key} | ours).items()}


@pytest.fixture
def proxy(loom, tenant):
    return Door(loom, tenant.key("backend"))


@pytest.fixture
def blocking(blocking_loom, tenant):
    return Door(blocking_loom, tenant.key("backend"))


class Ledger(Backend):
    def turn_of(self, got):
        headers = got.response.headers
        return self.turn(headers["trueloom-turn"], headers["trueloom-conversation"])


@pytest.fixture
def ledger(loom, tenant):
    with grpc.insecure_channel(loom.address) as channel:
        yield Ledger(channel, tenant)
