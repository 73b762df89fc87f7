import pytest

from trueloom.client import Client


@pytest.fixture
async def loom(gate_server, retry_server, tenant):
    """A client of a gate and its retry service. It waits however busy the machine is."""
    addresses = {"gate": gate_server.address, "retry": retry_server.address}
    key = tenant.key("backend")
    async with Client(**addresses, tailor=False, recall=False, key=key, timeout=60) as client:
        yield client
